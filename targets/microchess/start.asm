; There is no stack to set up, and main never returns.

        import  main, ply_init

        org     0
start:  pi      ply_init
        jmp     main
