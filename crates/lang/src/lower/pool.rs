//! Constants that are lent as slices.
//!
//! All those lent to one parameter lie in one table, its *pool*, so that a single copy of the
//! function serves them, taking a start and a length. When a function lends its slice on, the two
//! parameters' pools become one.

use std::collections::btree_map::{BTreeMap, Entry};

use ply8_ir as ir;
use ply8_source::Diagnostic;

use super::storage::{Region, Storage};
use crate::hir::{Data, FnId};
use crate::types::Type;

/// A function's parameter, by its number.
pub type PoolId = (FnId, usize);

/// What one pass of lowering has learnt for the next.
#[derive(Clone, Default, PartialEq)]
pub struct Plan {
    joined_to: BTreeMap<PoolId, PoolId>,
    extents: BTreeMap<PoolId, Extent>,
}

/// In elements.
#[derive(Clone, Copy, Default, PartialEq)]
struct Extent {
    total: u32,
    longest: u32,
}

pub struct Pools {
    plan: Plan,
    pools: BTreeMap<PoolId, Pool>,
}

struct Pool {
    region: Region,
    cells: Vec<u32>,
    extent: Extent,
}

pub struct Pooled {
    pub pool: PoolId,
    pub region: Region,
    pub start: u32,
    pub len: u32,
    /// Of all in the pool.
    pub longest: u32,
}

impl Pools {
    pub fn new(plan: Plan) -> Self {
        Pools { plan, pools: BTreeMap::new() }
    }

    pub fn plan(&self) -> Plan {
        let extents = self.pools.iter().map(|(&id, pool)| (id, pool.extent)).collect();
        Plan { joined_to: self.plan.joined_to.clone(), extents }
    }

    fn find(&self, mut id: PoolId) -> PoolId {
        while let Some(&next) = self.plan.joined_to.get(&id) {
            id = next;
        }
        id
    }

    pub fn join(&mut self, lender: PoolId, borrower: PoolId) {
        let (lender, borrower) = (self.find(lender), self.find(borrower));
        if lender != borrower {
            self.plan.joined_to.insert(lender, borrower);
        }
    }

    /// `name` is for the pool, if it is new.
    pub fn add(
        &mut self,
        storage: &mut Storage,
        param: PoolId,
        name: &str,
        array: &Data,
        longest_part: Option<u32>,
    ) -> Result<Pooled, Diagnostic> {
        let Type::Array(element, len) = &array.ty else { unreachable!("only arrays are lent as slices") };
        let id = self.find(param);
        let planned = self.plan.extents.get(&id).copied().unwrap_or_default();
        let pool = match self.pools.entry(id) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let region = storage.split(name, element, planned.total, ir::Storage::Rom, array.span)?;
                entry.insert(Pool { region, cells: Vec::new(), extent: Extent::default() })
            }
        };
        let stride = element.size().cells as usize;
        let holds = |start: &u32| pool.cells[*start as usize * stride..].starts_with(&array.cells);
        let start = (0..(pool.extent.total + 1).saturating_sub(*len)).find(holds).unwrap_or_else(|| {
            storage.append(&pool.region.objects, &array.ty, &array.cells);
            pool.cells.extend(&array.cells);
            pool.extent.total += len;
            pool.extent.total - len
        });
        pool.extent.longest = pool.extent.longest.max(longest_part.unwrap_or(*len));
        if pool.extent.total > u16::MAX.into() {
            let error =
                Diagnostic::error(format!("the constants lent to `{name}` do not fit 64 KB together"));
            return Err(error.at(array.span));
        }
        Ok(Pooled { pool: id, region: pool.region.clone(), start, len: *len, longest: planned.longest })
    }
}
