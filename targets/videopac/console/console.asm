; The Videopac console's side of the program: picture, keyboard, sound and the dialogue with the player.
; The game itself is in the chess module (../module.ply).
;
; Two interrupt handlers keep the picture up. They live in memory bank 0 and use register bank 0. The
; dialogue is ordinary waiting code, most of it in memory bank 1, that uses register bank 1
; and shows things by writing them to RAM. Conditional jumps and table reads stay within a page, so each
; file is given its page.

        include "hardware.asm"
        include "protocol.asm"
        include "variables.asm"

at_page macro   start
        if      $ > start
        error   "the page before this one is over-full"
        endif
        org     start
        endm

        org     $400
        jmp     reset
        jmp     frame_interrupt
        include "picture.asm"   ; opens with the timer's handler, which the BIOS expects here
        include "board.asm"

        at_page $500
        include "frame.asm"
        include "reset.asm"

        at_page $600
        include "messages.asm"

        at_page $700
        include "help.asm"
        include "layout.asm"

        at_page $800
        include "game.asm"

        at_page $900
        include "keys.asm"
        include "link.asm"

        at_page $A00
        include "search.asm"
        include "setup.asm"
        include "settings.asm"

        at_page $B00
        include "display.asm"
        include "solver.asm"
