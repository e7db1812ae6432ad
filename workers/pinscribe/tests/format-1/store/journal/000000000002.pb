
K2I•­¯Ï‹ˆ™*>
/photos/sample-00001.jpg b66623c6fc362460527c5f53ebb28c37xoÍÄ¦ÙWø