; Start-up and the timer of the Constellation and its relatives.

        import  main, ply_init, ply_stack_top

        section pulses,zeropage
        org     0
pulses: ds      1               ; counts up at each pulse on IRQ; panel.ply reads and lowers it

        section start
        org     $FFE3-3*ply_main_may_return ; just below the vectors, which leaves the rest of ROM in one piece
start:  ldx     #<(ply_stack_top-1)
        txs
        cld
        jsr     ply_init
        cli
        if      ply_main_may_return
        export  ply_end
        jsr     main
ply_end:
        jmp     ply_end
        else
        jmp     main
        endif

; The pulse is not latched and lasts up to 78 cycles. A handler that returned sooner would be
; entered again, so this one takes 88.
irq:    inc     pulses
        pha
        lda     #12
        sec
.wait:  sbc     #1
        bne     .wait
        pla

; NMI warns that the power is going. The game is in battery RAM already.
nmi:    rti

        org     $FFFA
        dw      nmi, start, irq
