; Start-up for a Z80 board with ROM at address 0.

        import  main, ply_init, ply_stack_top

        org     0
start:  ld      sp,ply_stack_top
        call    ply_init
        call    main
stop:   jr      stop
