expect 3 add 1 2
expect 10 add 5 5
expect -1 add 2 -3
