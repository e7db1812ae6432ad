
>2<‚ŸËÐ‹ˆ™curator:(
d3 2
sexfemale:S86adf77fa88f648dn!{Ùaø