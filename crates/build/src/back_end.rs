//! From SSA form to linked code, with the greatest effort that fits.

use std::ops::Range;
use std::rc::Rc;

use ply8_codegen::{Description, Error, Output, is_far_too_large};
use ply8_ir::{Goal, Program};
use ply8_link::{Linked, Object};
use ply8_opt::Size;
use ply8_probe::{Probes, Sites};
use ply8_source::{Diagnostic, Sources};
use ply8_target::Opt;

use crate::effort::{Attempt, Effort, SizeModel, fastest_that_fits, first_that_fits, rough_bytes};
use crate::layout::{free, link};
use crate::recipe::Recipe;
use crate::{Stage, listing};

pub(crate) struct BackEnd<'a> {
    recipe: &'a Recipe<'a>,
    program: &'a Program,
    probes: &'a Probes,
    /// The assembly, and the ROM that it leaves.
    objects: &'a [Object],
    rom: Vec<Range<u32>>,
    sources: &'a Sources,
    /// The last of each, which need not be made again.
    optimised: Option<Rc<Optimised>>,
    failed: Option<(Rc<Optimised>, Error)>,
}

struct Optimised {
    options: ply8_opt::Options,
    program: Program,
    size: Size,
    sites: Sites,
}

pub(crate) struct Built {
    pub linked: Linked,
    pub code: Output,
    pub sites: Sites,
    /// An estimate of what inlining and the changes to loops have added.
    pub speed_bytes: u32,
}

impl<'a> BackEnd<'a> {
    pub fn new(
        recipe: &'a Recipe,
        program: &'a Program,
        probes: &'a Probes,
        objects: &'a [Object],
        sources: &'a Sources,
    ) -> Self {
        let rom = free(&recipe.program.rom, objects);
        BackEnd { recipe, program, probes, objects, rom, sources, optimised: None, failed: None }
    }

    pub fn best_that_fits(mut self, limit: Option<Effort>) -> Result<(Effort, Built), Vec<Diagnostic>> {
        let target = ply8_codegen::describe(self.recipe.program.cpu, self.has_spare_index_register())?;
        let efforts: &[Effort] = match (self.recipe.opt, limit.unwrap_or(Effort::MOST)) {
            (Opt::Speed, Effort::Speed(most)) => {
                // The build for size is the one that can tell at once that nothing will fit.
                if is_far_too_large(rough_bytes(self.program), &self.rom)
                    && let Err(Error { diagnostics, is_far_too_large: true }) =
                        self.attempt(Effort::Size, &target).result
                {
                    return Err(diagnostics);
                }
                let model = SizeModel::new(
                    &self.optimise(Effort::Speed(most), &target).size,
                    target.bytes_for_estimate,
                );
                let assembly = self.objects.iter().flat_map(|object| &object.sections);
                let room = self
                    .recipe
                    .program
                    .rom_size()
                    .saturating_sub(assembly.map(|each| each.bytes.len() as u32).sum());
                return fastest_that_fits(limit.and(Some(most)), room, model, |effort| {
                    self.attempt(effort, &target)
                });
            }
            (Opt::Speed | Opt::Size, _) => &[Effort::Size],
            (Opt::None, _) => &[Effort::None, Effort::Inlining],
        };
        first_that_fits(efforts, |effort| self.attempt(effort, &target))
    }

    fn optimise(&mut self, effort: Effort, target: &Description) -> Rc<Optimised> {
        let options =
            ply8_opt::Options { legality: target.legality, costs: target.costs, ..effort.options() };
        self.optimised.take_if(|last| last.options != options);
        let make = || {
            let mut program = self.program.clone();
            let size = ply8_opt::optimise(&mut program, &options);
            self.recipe.options.show(Stage::Optimised, &format_args!("{program:#}"));
            // Probes write to the end of the ROM, which costs no RAM and harms no machine.
            let largest = self.recipe.program.rom.iter().max_by_key(|region| region.len());
            let sites = ply8_probe::place(&mut program, self.probes, largest.map_or(0, |region| region.end));
            ply8_opt::legalise(&mut program, &options);
            self.recipe.options.show(Stage::Legal, &format_args!("{program:#}"));
            Rc::new(Optimised { options, program, size, sites })
        };
        self.optimised.get_or_insert_with(make).clone()
    }

    fn attempt(&mut self, effort: Effort, target: &Description) -> Attempt<Built> {
        let optimised = self.optimise(effort, target);
        if let Some((same, error)) = &self.failed
            && (same.options.goal, &same.program) == (effort.goal(), &optimised.program)
            && effort.goal() != Goal::Speed
        {
            return Attempt { result: Err(error.clone()), bytes: None, growth: 0 };
        }
        let code = self.generate(&optimised.program, effort);
        let bytes = code.as_ref().ok().map(Output::rom_bytes);
        let result = code.and_then(|code| {
            let is_far_too_large = is_far_too_large(code.rom_bytes(), &self.rom);
            let linked = link(self.recipe, self.objects, Some(&code));
            let linked = linked.map_err(|diagnostics| Error { diagnostics, is_far_too_large })?;
            let (Size { code: plain, growth, .. }, functions) = (&optimised.size, code.functions.iter());
            let all = functions.map(|function| u64::from(function.bytes)).sum::<u64>();
            Ok(Built {
                linked,
                code,
                sites: optimised.sites.clone(),
                speed_bytes: (all * u64::from(*growth) / u64::from(plain + growth).max(1)) as u32,
            })
        });
        let growth = optimised.size.growth;
        self.failed = result.as_ref().err().map(|error| (optimised, error.clone()));
        Attempt { result, bytes, growth }
    }

    /// What the target promises of its own assembly need not hold for the user's.
    fn speaks_for_assembly(&self) -> bool {
        self.recipe.options.assembly.is_empty()
    }

    fn has_spare_index_register(&self) -> bool {
        self.recipe.program.ix && self.speaks_for_assembly()
    }

    fn generate(&self, program: &Program, effort: Effort) -> Result<Output, Error> {
        let machine = self.recipe.program;
        let options = ply8_codegen::Options {
            cpu: machine.cpu,
            goal: effort.goal(),
            time_worth: effort.time_worth(),
            has_rom_to_spare: effort.is_lavish(),
            rom: self.rom.clone(),
            ram: free(&machine.ram, self.objects),
            battery: free(&machine.battery, self.objects),
            stack_reserve: machine.stack_reserve,
            restarts: machine.restarts && self.speaks_for_assembly(),
            spare_index_register: self.has_spare_index_register(),
        };
        let code = ply8_codegen::generate(program, &options)?;
        self.recipe.options.show(Stage::MachineIr, &code.machine_ir);
        self.recipe.options.show(Stage::Assembly, &listing::unlinked(&code, self.sources));
        Ok(code)
    }
}
