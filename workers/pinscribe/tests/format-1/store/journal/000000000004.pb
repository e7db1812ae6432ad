
ø2õ™ÿÈĞ‹ˆ™curator:à
d1Õ
Lb66623c6fc362460-1 b66623c6fc362460527c5f53ebb28c37	TDÇˆLBEâ¥D%¾İŒC",Brasil, TefÃ©
1878-05-27
3200 m
leg. Wallace*,Brasil, TefÃ©
1878-05-27
3200 m
leg. Wallace2*Brasil, Ega
1878-05-27
3200 m
leg. Wallace n!{Ùaø