; Power-on and the RESET key. Neither clears the video chip or resets the module.

reset:  mov     a,#SELECT_RESET
        outl    p1,a
        mov     r0,#LATCH
        clr     a
        movx    @r0,a
        mov     t,a
        mov     r0,#63
.clear: mov     @r0,a
        djnz    r0,.clear
        dec     r7              ; for the BIOS: no key is down

        mov     a,#SELECT_VIDEO ; the module starts, and has cleared its latch long before we ask it anything
        outl    p1,a
        call    set_up_video
        mov     a,#SELECT_RAM
        outl    p1,a
        sel     rb1
        sel     mb1
        jmp     power_on
