
%2#ÒúÏ‹ˆ™
institution-codeDEMO
/2-ÒúÏ‹ˆ™""sample-00001.jpg
drawerD7¸½c?*]ø