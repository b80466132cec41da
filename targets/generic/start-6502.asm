; Start-up for a 6502 board with ROM at the top of memory. Interrupts stay off.

        import  main, ply_init, ply_stack_top

        section start
start:  ldx     #<(ply_stack_top-1)
        txs
        cld
        jsr     ply_init
        jsr     main
stop:   jmp     stop
ignore: rti

        section vectors
        org     $FFFA
        dw      ignore, start, ignore
