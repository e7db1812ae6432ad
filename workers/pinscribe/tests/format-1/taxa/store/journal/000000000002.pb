
321üÃ¢¼¨™CuratorJ
Af823fdc639736e23green"1ùÃä‡²1ø