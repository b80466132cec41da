; The 3870 starts here. Its ports 0 and 1 hold noise, and the Z80 is about to read one of them.

        import  main, ply_init

        org     0
        clr
        outs    0
        outs    1
        pi      ply_init
        jmp     main
