; Start-up for an F8 board with ROM at address 0.

        import  main, ply_init

        org     0
start:  pi      ply_init
        pi      main
stop:   br      stop
