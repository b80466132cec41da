; Stored as double.o: code, a table and a variable, with a relocation to each, and an import.
        export  double_plus
        import  bias
        section double_plus
double_plus:
        ld      (kept),a
        ld      hl,table
        add     a,a
        add     a,(hl)
        ld      hl,bias
        add     a,(hl)
        jr      done
        halt
done:   ret
        section table, data
table:  db      7
        section kept, ram
kept:   ds      1
