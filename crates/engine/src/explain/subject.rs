//! Names the memory that a fault is about.

use super::{Scene, Wording};
use crate::launch::LocalOwner;
use crate::memory::{Object, Provenance, Window};
use gridstep_ir::debug::{SourceType, TypeData, Variable};
use gridstep_ir::{DebugInfo, Global, Member, ParameterKind};
use gridstep_report::words::{counted, sized};
use gridstep_report::{Location, Role, identifiers};

#[derive(Default)]
pub(super) struct Subject {
    /// With its backticks.
    pub name: String,
    pub start: u64,
    pub size: u64,
    pub element: Option<SourceType>,
    /// Of an argument whose size the host chose: the work-items that share it.
    pub shared_by: Option<u64>,
    /// "`x` is a 4000-byte buffer created at host.c:12"
    pub introduction: Option<String>,
    pub locations: Vec<Location>,
}

/// Where a variable is declared, with its name as the expression.
pub(super) fn declaration(debug: &DebugInfo, variable: Variable) -> Location {
    let variable = &debug.variables[variable];
    let text = debug.line_text(variable.at);
    let start = text.and_then(|text| {
        Some(identifiers(text).find(|&name| name == variable.name)?.as_ptr().addr() - text.as_ptr().addr())
    });
    Location {
        file: Some(debug.files[variable.at.file].path.clone()),
        line: Some(variable.at.line).filter(|&line| line != 0),
        column: start.map(|start| start as u32 + 1),
        length: start.map(|_| variable.name.len() as u32),
        source: text.map(|text| text.trim_end().to_owned()),
        role: Role::Declared,
        ..Location::default()
    }
}

/// What an array of any number of dimensions is made of.
fn innermost(debug: &DebugInfo, ty: SourceType) -> Option<SourceType> {
    let Some(&TypeData::Array { of, .. }) = debug.underlying(ty) else { return None };
    innermost(debug, of).or(Some(of))
}

impl Subject {
    pub fn element_size(&self, debug: &DebugInfo) -> Option<u64> {
        debug.size_of(self.element?).filter(|&size| size != 0)
    }

    /// "element 1000 of 1000 floats", for the bytes at this address.
    pub fn part(&self, debug: &DebugInfo, address: u64, size: u64) -> String {
        let first = i128::from(address.wrapping_sub(self.start) as i64);
        let last = first + i128::from(size.max(1)) - 1;
        let stretch = |noun: &str, first: i128, last: i128| {
            if first == last { format!("{noun} {first}") } else { format!("{noun}s {first} to {last}") }
        };
        let Some(element) = self.element_size(debug).filter(|&element| element <= self.size) else {
            return format!("{} of {}", stretch("byte", first, last), self.size);
        };
        let (count, step) = (self.size / element, i128::from(element));
        let whole = match self.element.and_then(|element| debug.type_name(element)) {
            Some(name) if name.starts_with(char::is_lowercase) && !name.contains('_') => counted(count, name),
            Some(name) => format!("{count} of type `{name}`"),
            None => count.to_string(),
        };
        format!("{} of {whole}", stretch("element", first.div_euclid(step), last.div_euclid(step)))
    }

    pub fn add_to(self, wording: Wording) -> Wording {
        Wording { subject: self.introduction, locations: [wording.locations, self.locations].concat(), ..wording }
    }
}

impl Scene<'_> {
    pub(super) fn subject(&self, provenance: Provenance) -> Subject {
        let (whole, debug) = (self.object(provenance.start()), &self.plan.module.debug);
        let Some(member) = provenance.member().map(|member| &self.plan.code.tables.members[member]) else {
            return whole;
        };
        let mut fields = debug
            .types
            .values()
            .flat_map(|data| if let TypeData::Record { fields, .. } = data { &fields[..] } else { &[] });
        let field = fields.find(|field| field.name == member.name && field.bit_size == 8 * member.size);
        Subject {
            name: match member.name.as_str() {
                Member::VECTOR => format!("a vector within {}", whole.name),
                name => format!("`{name}`, an array member within {}", whole.name),
            },
            start: provenance.start(),
            size: member.size,
            element: field.and_then(|field| innermost(debug, field.ty)),
            shared_by: None,
            ..whole
        }
    }

    pub(super) fn object(&self, address: u64) -> Subject {
        let unnamed = || Subject { name: "an unnamed object".into(), ..Subject::default() };
        if let Some(offset) = Window::Private.offset_of(address) {
            let slot = self.plan.code.frames.find(offset);
            return slot.map_or_else(unnamed, |slot| {
                self.variable(slot.variable, self.terms.private, address - offset + slot.offset, slot.size)
            });
        }
        if let Some(offset) = Window::Local.offset_of(address) {
            let Some(local) = self.plan.local_at(offset) else { return unnamed() };
            let start = address - offset + local.offset;
            return match local.owner {
                // clang describes no `extern __shared__` array.
                LocalOwner::Variable(global) if self.is_cuda && self.plan.module.globals[global].size == 0 => {
                    let size = counted(local.size, "byte");
                    let introduction =
                        Some(format!("the launch's third parameter gave it {size} of dynamic shared memory"));
                    let name = "the `extern __shared__` array".into();
                    Subject { name, start, size: local.size, introduction, ..Subject::default() }
                }
                LocalOwner::Variable(global) => {
                    self.variable(self.plan.module.globals[global].variable, self.terms.local, start, local.size)
                }
                LocalOwner::Parameter(index) => {
                    let (subject, size) = (self.parameter(index, start, local.size), counted(local.size, "byte"));
                    let introduction = Some(format!("{} was given {size} of local memory", subject.name));
                    Subject { shared_by: Some(self.plan.launch.geometry.group_size()), introduction, ..subject }
                }
            };
        }
        self.attempt.region_at(address).map_or_else(unnamed, |region| self.global_object(&region.object))
    }

    fn global_object(&self, object: &Object) -> Subject {
        let variables = &self.plan.launch.kernel.program.variables;
        let is_it =
            |global: &Global| variables[*global].as_ref().is_some_and(|variable| variable.address == object.address);
        if let Some(global) = self.plan.module.globals.keys().find(is_it) {
            let space = if object.writable { "global" } else { "constant" };
            return self.variable(self.plan.module.globals[global].variable, space, object.address, object.size);
        }
        let noun = object.history.as_ref().map_or("argument", |history| history.noun());
        // A buffer may have been passed twice.
        let parameters = &self.plan.launch.kernel.signature().parameters;
        let is_absent = |&index: &usize| {
            identifiers(self.at.expression().unwrap_or_default()).all(|name| name != parameters[index].name)
        };
        let subject = match self.plan.parameters_at(object.address).min_by_key(is_absent) {
            Some(index) => Subject {
                shared_by: Some(self.plan.launch.geometry.items()),
                ..self.parameter(index, object.address, object.size)
            },
            None => Subject {
                name: format!("the {noun} at {:#x}", object.address),
                start: object.address,
                size: object.size,
                ..Subject::default()
            },
        };
        let locations = object.history.as_ref().map(|history| history.calls()).unwrap_or_default();
        let events = [(Role::Created, " created"), (Role::Released, " and released"), (Role::Mapped, " and mapped")];
        let events = events
            .iter()
            .filter_map(|&(role, verb)| Some(format!("{verb} {}", Location::describe_call(&locations, role)?)));
        let introduction = format!("{} is {} {noun}{}", subject.name, sized(object.size), events.collect::<String>());
        Subject { introduction: Some(introduction), locations, ..subject }
    }

    fn parameter(&self, index: usize, start: u64, size: u64) -> Subject {
        let (kernel, debug) = (&self.plan.launch.kernel, &self.plan.module.debug);
        let parameter = &kernel.signature().parameters[index];
        let element = kernel
            .parameter_type(index)
            .and_then(|ty| debug.element_of(ty))
            .filter(|_| matches!(parameter.kind, ParameterKind::Pointer(_)));
        Subject { name: format!("`{}`", parameter.name), start, size, element, ..Subject::default() }
    }

    fn variable(&self, variable: Option<Variable>, space: &str, start: u64, size: u64) -> Subject {
        let debug = &self.plan.module.debug;
        let Some(variable) = variable.filter(|&variable| !debug.variables[variable].name.is_empty()) else {
            return Subject { name: format!("an unnamed {space} value"), start, size, ..Subject::default() };
        };
        let (data, declared) = (&debug.variables[variable], declaration(debug, variable));
        let element = data.ty.and_then(|ty| innermost(debug, ty));
        let noun = if element.is_some() { "array" } else { "variable" };
        let introduction = Some(format!("`{}` is {} {space} {noun} declared at {declared}", data.name, sized(size)));
        Subject {
            name: format!("`{}`", data.name),
            start,
            size,
            element,
            shared_by: None,
            introduction,
            locations: vec![declared],
        }
    }
}
