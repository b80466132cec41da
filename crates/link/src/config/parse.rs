//! Reads a configuration.

use super::tokens::Tokens;
use super::{Area, Config, Expression, Name, Position, Result, SegmentRule, SymbolRule};

/// ld65's value of `%S` until `STARTADDRESS` gives another.
const START_ADDRESS: i64 = 0x200;

impl Config {
    pub fn parse(text: &str) -> Result<Config> {
        let mut parser =
            Parser { tokens: Tokens::new(text), config: Config::default(), start_address: START_ADDRESS };
        while !parser.tokens.peek().is_empty() {
            let block =
                parser.tokens.one_of(&["MEMORY", "SEGMENTS", "SYMBOLS", "FEATURES", "FILES", "FORMATS"])?;
            parser.tokens.expect("{")?;
            while !parser.tokens.eat("}") {
                match block {
                    "MEMORY" => parser.area()?,
                    "SEGMENTS" => parser.segment()?,
                    "SYMBOLS" => parser.symbol()?,
                    "FEATURES" => parser.feature()?,
                    "FILES" => parser.file_format()?,
                    _ => parser.skip_entry()?,
                }
            }
        }
        Ok(parser.config)
    }
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    config: Config,
    start_address: i64,
}

impl Parser<'_> {
    /// Reads `: key = value, ...;`, and gives `read` each key, to read its value.
    fn attributes(
        &mut self,
        keys: &[&'static str],
        mut read: impl FnMut(&mut Self, &str) -> Result<()>,
    ) -> Result<()> {
        self.tokens.expect(":")?;
        while !self.tokens.eat(";") {
            let key = self.tokens.one_of(keys)?;
            self.tokens.eat("=");
            read(self, key)?;
            self.tokens.eat(",");
        }
        Ok(())
    }

    fn area(&mut self) -> Result<()> {
        let name = self.tokens.name()?;
        check_new(&name, self.config.areas.iter().map(|area| &area.name))?;
        let (mut start, mut size, mut fill, mut bank) = (None, None, None, None);
        let (mut file, mut is_filled, mut defines) = ("%O".to_owned(), false, false);
        self.attributes(
            &["start", "size", "type", "file", "define", "fill", "fillval", "bank"],
            |this, key| {
                match key {
                    "start" => start = Some(this.expression()?),
                    "size" => size = Some(this.expression()?),
                    "fillval" => fill = Some(this.expression()?),
                    "bank" => bank = Some(this.expression()?),
                    "file" => file = this.file_name()?,
                    "fill" => is_filled = this.flag()?,
                    "define" => defines = this.flag()?,
                    _ => drop(this.tokens.one_of(&["ro", "rw"])?),
                }
                Ok(())
            },
        )?;
        let (start, size) = (required(start, &name, "start")?, required(size, &name, "size")?);
        self.config.areas.push(Area { name, start, size, file, is_filled, fill, bank, defines });
        Ok(())
    }

    fn segment(&mut self) -> Result<()> {
        let name = self.tokens.name()?;
        check_new(&name, self.config.segments.iter().map(|segment| &segment.name))?;
        let (mut load, mut run, mut position, mut load_alignment, mut fill) = (None, None, None, None, None);
        let (mut is_blank, mut defines) = (false, false);
        let keys = [
            "load",
            "run",
            "type",
            "align",
            "align_load",
            "start",
            "offset",
            "define",
            "optional",
            "fillval",
        ];
        self.attributes(&keys, |this, key| {
            match key {
                "load" => load = Some(this.area_index()?),
                "run" => run = Some(this.area_index()?),
                "type" => is_blank = matches!(this.tokens.one_of(&["ro", "rw", "bss", "zp"])?, "bss" | "zp"),
                "align" | "start" | "offset" if position.is_some() => {
                    return Err(
                        name.error("a segment takes only one of `align`, `start` and `offset`".into())
                    );
                }
                "align" => position = Some(Position::Aligned(this.expression()?)),
                "start" => position = Some(Position::Start(this.expression()?)),
                "offset" => position = Some(Position::Offset(this.expression()?)),
                "align_load" => load_alignment = Some(this.expression()?),
                "fillval" => fill = Some(this.expression()?),
                "define" => defines = this.flag()?,
                _ => drop(this.flag()?),
            }
            Ok(())
        })?;
        let load = required(load, &name, "load")?;
        let run = run.unwrap_or(load);
        self.config.segments.push(SegmentRule {
            name,
            load,
            run,
            is_blank,
            position,
            load_alignment,
            fill,
            defines,
        });
        Ok(())
    }

    fn symbol(&mut self) -> Result<()> {
        let name = self.tokens.name()?;
        let (mut value, mut kind) = (None, None);
        self.attributes(&["type", "value", "addrsize"], |this, key| {
            match key {
                "type" => kind = Some(this.tokens.one_of(&["export", "import", "weak"])?),
                "value" => value = Some(this.expression()?),
                _ => drop(this.tokens.name()?),
            }
            Ok(())
        })?;
        let kind = required(kind, &name, "type")?;
        let value = if kind == "import" { None } else { Some(required(value, &name, "value")?) };
        self.config.symbols.push(SymbolRule { name, value, is_weak: kind == "weak" });
        Ok(())
    }

    /// `CONDES` orders constructors, and the assembler refuses those.
    fn feature(&mut self) -> Result<()> {
        let name = self.tokens.name()?;
        if !name.text.eq_ignore_ascii_case("startaddress") {
            return self.skip_entry();
        }
        self.attributes(&["default"], |this, _| {
            let not_constant =
                |symbol: &Name| Err(symbol.error("the start address must be a constant".into()));
            this.start_address = this.expression()?.value(&name, not_constant)?;
            Ok(())
        })
    }

    fn file_format(&mut self) -> Result<()> {
        self.file_name()?;
        self.attributes(&["format"], |this, _| match this.tokens.eat("bin") || this.tokens.eat("binary") {
            true => Ok(()),
            false => Err(this.tokens.expected("`bin`, the only format that is supported")),
        })
    }

    fn skip_entry(&mut self) -> Result<()> {
        while !matches!(self.tokens.peek(), ";" | "") {
            self.tokens.take();
        }
        self.tokens.expect(";")
    }

    fn expression(&mut self) -> Result<Expression> {
        let expression = Expression::read(&mut self.tokens, self.start_address)?;
        self.config.operands.extend(expression.symbols().map(|name| name.text.clone()));
        Ok(expression)
    }

    fn flag(&mut self) -> Result<bool> {
        Ok(matches!(self.tokens.one_of(&["yes", "no", "true", "false"])?, "yes" | "true"))
    }

    fn file_name(&mut self) -> Result<String> {
        let token = self.tokens.peek();
        let name = if token == "%O" {
            Some(token)
        } else {
            token.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'))
        };
        let name = name.ok_or_else(|| self.tokens.expected("a file's name in quotes, or `%O`"))?;
        self.tokens.take();
        Ok(name.to_owned())
    }

    fn area_index(&mut self) -> Result<usize> {
        let name = self.tokens.name()?;
        let index = self.config.areas.iter().position(|area| area.name.text == name.text);
        index.ok_or_else(|| name.error(format!("`MEMORY` has no area `{}`", name.text)))
    }
}

fn required<T>(value: Option<T>, owner: &Name, key: &str) -> Result<T> {
    value.ok_or_else(|| owner.error(format!("`{}` needs a `{key}`", owner.text)))
}

fn check_new<'a>(name: &Name, mut earlier: impl Iterator<Item = &'a Name>) -> Result<()> {
    match earlier.any(|other| other.text == name.text) {
        true => Err(name.error(format!("`{}` is defined twice", name.text))),
        false => Ok(()),
    }
}
