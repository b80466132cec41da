; Fetches the input, calls main and reports its result.

        import  main, ply_init

INPUT       equ $12
CALLING     equ $13             ; the clock starts after the next instruction
RESULT_LOW  equ $14
RESULT_HIGH equ $15             ; ends the run

        org     0
start:  pi      ply_init
        in      INPUT
        lr      0,a
        out     CALLING
        pi      main
        lr      a,0
        out     RESULT_LOW
        lr      a,1
        out     RESULT_HIGH
