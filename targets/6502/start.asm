; Fetches the input, calls main and reports its result.

        import  main, ply_init, ply_stack_top

INPUT       equ $5F02
CALLING     equ $5F03           ; the clock starts after the next instruction
RESULT_LOW  equ $5F04
RESULT_HIGH equ $5F05           ; ends the run

        org     $FFE6           ; just below the vectors, which leaves the rest of ROM in one piece
start:  ldx     #<(ply_stack_top-1)
        txs
        cld
        jsr     ply_init
        lda     INPUT
        sta     CALLING
        jsr     main
        sta     RESULT_LOW
        stx     RESULT_HIGH

        org     $FFFC
        dw      start
