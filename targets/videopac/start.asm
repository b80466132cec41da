; The module's NSC800 starts here when the console lets it out of reset.

        import  main, ply_init, ply_stack_top

        org     0
        xor     a
        out     (0),a           ; the latch holds noise, which the console must not take for a reply
        ld      sp,ply_stack_top
        call    ply_init
        if      ply_main_may_return
        export  ply_end
        call    main
ply_end:
        jr      ply_end
        else
        jp      main
        endif
