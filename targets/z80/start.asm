; Fetches the input, calls main and reports its result.

        import  main, ply_init, ply_stack_top

INPUT       equ $12
CALLING     equ $13             ; the clock starts after the next instruction
RESULT_LOW  equ $14
RESULT_HIGH equ $15             ; ends the run

        org     0
start:  ld      sp,ply_stack_top
        jp      run             ; and leave the restart addresses to the compiler

        section run
run:    call    ply_init
        in      a,(INPUT)
        ld      l,a
        out     (CALLING),a
        call    main
        ld      a,l
        out     (RESULT_LOW),a
        ld      a,h
        out     (RESULT_HIGH),a
