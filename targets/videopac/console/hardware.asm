; The console's hardware, and the one BIOS routine that is used.

; Values for port 1, which chooses what MOVX reaches.
SELECT_RAM      equ $AE         ; the 128 bytes of RAM and the module's latch
SELECT_RESET    equ $AC         ; the same, with the module held in reset
SELECT_VIDEO    equ $B7
SELECT_COPY     equ $E7         ; reads come from RAM, writes go to the video chip

LATCH           equ $A0

; The video chip. A character is Y, X, pointer, colour; a quad is four of them with one Y and one X.
CHARACTERS      equ $10
QUADS           equ $40
CONTROL         equ $A0
VIDEO_STATUS    equ $A1
COLOURS         equ $A3
SOUND_PATTERN   equ $A7
SOUND           equ $AA
GRID_LINES      equ $C0
GRID_BOXES      equ $E0

; Values for CONTROL. Objects can only be changed while they are off, and the grid likewise.
ALL_OFF         equ $00
OBJECTS_OFF     equ $88
OBJECTS_ON      equ $A8

PARKED          equ $F8         ; a Y below the picture

; The colours of characters.
RED             equ 1
YELLOW          equ 3
VIOLET          equ 5
CYAN            equ 6
WHITE           equ 7

; Gives a newly pressed key in A, or sets bit 7. It keeps r7 of bank 0 for itself, spoils r0-r2 and r6,
; and returns in register bank 1. Cartridge code cannot scan the keys: port 2 also carries its address.
BIOS_READ_KEY   equ $0B0
