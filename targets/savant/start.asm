; The Savant's Z80 starts here.

        import  main, ply_init, ply_stack_top

        org     0
        ld      sp,ply_stack_top
        ld      b,0
settle: djnz    settle          ; the 3870's status line means nothing until that has cleared its ports
        call    ply_init
        if      ply_main_may_return
        export  ply_end
        call    main
ply_end:
        jr      ply_end
        else
        jp      main
        endif

; IN A,(n) puts A on the high address lines, which is where the 3870 takes a request from. Ply's ports
; have no way to say that.
        section exchange
        export  exchange
exchange:
        ld      a,l
        in      a,($C0)
        ld      l,a
        ret
