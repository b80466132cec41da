; Start-up for an 8086 board that begins at offset 0 of its ROM, with every segment register the same.

        cpu     8086
        extern  main, ply_init, ply_stack_top

        org     0
start:  mov     sp,ply_stack_top
        cld
        call    ply_init
        call    main
stop:   jmp     stop
