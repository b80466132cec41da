; Bytes go to and from Ply in L. A call may change every register.

        import  GREETING, emit
        export  greet

        section greet
greet:  ld      de,0
.next:  ld      hl,GREETING
        add     hl,de
        ld      a,(hl)
        or      a
        jr      z,.done
        push    de
        ld      l,a
        call    emit
        pop     de
        inc     e
        jr      .next
.done:  ld      l,e
        ret
