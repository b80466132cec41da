; There is no stack to set up.

        import  main, ply_init

        org     0
start:  pi      ply_init
        if      ply_main_may_return
        export  ply_end
        pi      main
ply_end:
        br      ply_end
        else
        jmp     main
        endif
