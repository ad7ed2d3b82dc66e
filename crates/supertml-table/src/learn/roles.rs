//! Finds the columns that the user's flags name.

use crate::error::{Checked, fail};
use crate::names::{Finder, Header, Hint};
use crate::options::{ColumnType, ReadOptions, Roles, Task};
use crate::wording::quote;

/// Roles and declared types, by column number.
pub struct Assignment {
    pub target: Option<usize>,
    /// From `--task`, or else from the type declared for the target.
    pub task: Option<Task>,
    pub weight: Option<usize>,
    pub eval_weight: Option<usize>,
    pub group: Option<usize>,
    pub time: Option<usize>,
    pub dropped: Vec<bool>,
    pub types: Vec<Option<ColumnType>>,
}

impl Assignment {
    pub fn new(header: &Header, roles: &Roles, options: &ReadOptions) -> Checked<Assignment> {
        let finder = Finder::new(&header.names);
        let role = |name: &Option<String>, flag: &str| -> Checked<Option<usize>> {
            let column = name.as_ref().map(|name| finder.find_for_flag(name, flag, header.absent)).transpose()?;
            if let Some(column) = column.filter(|&column| header.hints[column] == Hint::Repeated) {
                fail!(
                    "{flag} names {}, which the header has more than once; rename one of them",
                    quote(&header.names[column])
                );
            }
            Ok(column)
        };
        let mut assignment = Assignment {
            target: role(&roles.target, "--target")?,
            task: roles.task,
            weight: role(&roles.weight, "--weight")?,
            eval_weight: role(&roles.eval_weight, "--eval-weight")?,
            group: role(&roles.group, "--group")?,
            time: role(&roles.time, "--time")?,
            dropped: vec![false; header.names.len()],
            types: vec![None; header.names.len()],
        };
        for name in &roles.drop {
            assignment.dropped[finder.find_for_flag(name, "--drop", header.absent)?] = true;
        }
        for (name, kind) in &options.types {
            assignment.types[finder.find_for_flag(name, "--type", header.absent)?] = Some(*kind);
        }
        if let Some(target) = assignment.target {
            assignment.check_target(target, &header.names[target])?;
        }
        Ok(assignment)
    }

    fn check_target(&mut self, target: usize, name: &str) -> Checked<()> {
        let others = [
            (self.weight, "--weight"),
            (self.eval_weight, "--eval-weight"),
            (self.group, "--group"),
            (self.time, "--time"),
        ];
        let other = others.into_iter().find(|(column, _)| *column == Some(target)).map(|(_, flag)| flag);
        if let Some(flag) = other.or(self.dropped[target].then_some("--drop")) {
            fail!("column {} is the target, so it cannot also be given to {flag}", quote(name));
        }
        let implied = match self.types[target] {
            None => None,
            Some(ColumnType::Number) => Some(Task::Regression),
            Some(ColumnType::Category | ColumnType::Text) => Some(Task::Classification),
            Some(ColumnType::Date) => {
                fail!("the target {} cannot be a date; give a number, such as a count of days", quote(name))
            }
        };
        self.task = self.task.or(implied);
        Ok(())
    }

    pub fn has_role(&self, column: usize) -> bool {
        [self.target, self.weight, self.eval_weight, self.group].contains(&Some(column))
    }
}
