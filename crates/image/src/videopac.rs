//! MAME's software list for the Videopac's chess module.

/// `videopac.xml`, with one entry `ply8` whose files are `console.rom` and `module.rom`. MAME fits the
/// chess module only to a cartridge from such a list.
pub fn software_list(console: &[u8], module: &[u8]) -> String {
    let (console, module) =
        (data_area("rom", "console.rom", console), data_area("exrom", "module.rom", module));
    format!(
        r#"<?xml version="1.0"?>
<softwarelist name="videopac" description="Videopac cartridges built by ply8">
  <software name="ply8">
    <description>ply8 chess (C7010 module)</description>
    <year>20??</year>
    <publisher>ply8</publisher>
    <part name="cart" interface="odyssey_cart">
      <feature name="slot" value="o2_chess"/>
{console}
{module}
    </part>
  </software>
</softwarelist>
"#
    )
}

fn data_area(area: &str, file: &str, rom: &[u8]) -> String {
    let (size, crc, sha1) = (rom.len(), crc32fast::hash(rom), sha1_smol::Sha1::from(rom).digest());
    format!(
        r#"      <dataarea name="{area}" size="{size}">
        <rom name="{file}" size="{size}" crc="{crc:08x}" sha1="{sha1}"/>
      </dataarea>"#
    )
}
