; The keys, a line at a time. A comma ends the name of a key, and a zero the line.

; Copies the next line of help to r0, and leaves r0 after it.
copy_help:
        mov     r1,#next_help
        mov     r6,#TYPED
.next:  mov     a,@r1
        inc     @r1
        add     a,#<.lines
        movp    a,@a
        jz      .done
        jb7     .last
        add     a,#-','
        jnz     .put
        mov     r6,#NOTICE
.put:   add     a,#',' - ' '    ; the character set shows a comma as a space
        orl     a,r6
        mov     @r0,a
        inc     r0
        jmp     .next
.last:  mov     @r1,#0
.done:  ret

.lines: db      "SPACE,LISTS KEYS", 0
        db      "E2E4 ENTER,MOVES", 0
        db      "M,MOVE NOW", 0
        db      "S,SWAP SIDES", 0
        db      "U,UNDO", 0
        db      "?,HINT", 0
        db      "K,SOLVE", 0
        db      "L,LEVEL", 0
        db      "T,PLAYERS", 0
        db      "R,ROTATE", 0
        db      "P,POSITION", 0
        db      "N,NEW GAME", $FF
