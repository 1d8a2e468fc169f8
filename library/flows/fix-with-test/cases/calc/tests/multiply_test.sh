expect 6 multiply 2 3
expect 0 multiply 7 0
