//! The CEL expressions that jobgate evaluates: those whose cost is known before they run.
//!
//! Nothing that is allowed builds a longer string or list, and a loop goes only over a list that is written out.

use std::collections::BTreeSet;

use kube_cel::cel::IdedExpr;
use kube_cel::cel::common::ast::{CallExpr, ComprehensionExpr, Expr, ListExpr, LiteralValue};
use kube_cel::cel::parser::Parser;

const MAX_BYTES: usize = 2048;
/// Every operator and bracket is one, so this also bounds the depth of the parser's stack.
const MAX_PUNCTUATION: usize = 160;
const MAX_NESTING: u16 = 8;
/// A pattern is compiled each time that it is used.
const PATTERN_COST: usize = 200;

const OPERATORS: [&str; 14] = [
    "_==_",
    "_!=_",
    "_<_",
    "_<=_",
    "_>_",
    "_>=_",
    "_&&_",
    "_||_",
    "!_",
    "-_",
    "_%_",
    "_?_:_",
    "@in",
    "@not_strictly_false",
];
const FUNCTIONS: [&str; 17] = [
    "startsWith",
    "endsWith",
    "contains",
    "lowerAscii",
    "upperAscii",
    "trim",
    "int",
    "quantity",
    "semver",
    "compareTo",
    "isGreaterThan",
    "isLessThan",
    "asInteger",
    "major",
    "minor",
    "patch",
    "_[_]",
];

pub struct Expression {
    pub tree: IdedExpr,
    /// Every field name and string in it. It can read no property of another name.
    pub names: BTreeSet<String>,
    /// Roughly the steps of one evaluation.
    pub cost: usize,
}

impl Expression {
    pub fn parse(text: &str) -> Option<Self> {
        let is_plain = text.bytes().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
        if !is_plain
            || text.len() > MAX_BYTES
            || text.bytes().filter(u8::is_ascii_punctuation).count() > MAX_PUNCTUATION
        {
            return None;
        }
        let mut tree = Parser::new().max_recursion_depth(MAX_NESTING).parse(text).ok()?;
        let mut names = BTreeSet::new();
        let cost = prepare(&mut tree, &mut names)?;
        Some(Self { tree, names, cost })
    }
}

/// Collects the names, and returns the cost. `None` if the expression is not allowed.
fn prepare(node: &mut IdedExpr, names: &mut BTreeSet<String>) -> Option<usize> {
    if let Expr::Call(call) = &node.expr
        && let Some(binding) = as_binding(call)
    {
        node.expr = Expr::Comprehension(Box::new(binding));
    }
    let below = match &mut node.expr {
        Expr::Literal(_) | Expr::Ident(_) => {
            names.extend(literal_text(node).map(str::to_owned));
            0
        }
        Expr::Select(select) => {
            names.insert(select.field.clone());
            prepare(&mut select.operand, names)?
        }
        Expr::List(list) => prepare_all(list.elements.iter_mut(), names)?,
        Expr::Call(call) => {
            let own = call_cost(call)?;
            own.saturating_add(prepare_all(call.target.as_deref_mut().into_iter().chain(&mut call.args), names)?)
        }
        Expr::Comprehension(repeat) => {
            let Expr::List(range) = &repeat.iter_range.expr else { return None };
            let rounds = range.elements.len();
            let once =
                prepare_all([&mut repeat.iter_range, &mut repeat.accu_init, &mut repeat.result].into_iter(), names)?;
            let each = prepare_all([&mut repeat.loop_cond, &mut repeat.loop_step].into_iter(), names)?;
            once.saturating_add(each.saturating_mul(rounds))
        }
        Expr::Map(_) | Expr::Struct(_) | Expr::Unspecified => return None,
    };
    Some(below.saturating_add(1))
}

fn prepare_all<'e>(mut nodes: impl Iterator<Item = &'e mut IdedExpr>, names: &mut BTreeSet<String>) -> Option<usize> {
    nodes.try_fold(0, |sum: usize, node| Some(sum.saturating_add(prepare(node, names)?)))
}

fn call_cost(call: &CallExpr) -> Option<usize> {
    let name = call.func_name.as_str();
    if name == "matches" {
        // A counted repeat can make a short pattern huge.
        return literal_text(call.args.last()?).filter(|pattern| !pattern.contains('{')).map(|_| PATTERN_COST);
    }
    (OPERATORS.contains(&name) || FUNCTIONS.contains(&name)).then_some(0)
}

fn literal_text(node: &IdedExpr) -> Option<&str> {
    if let Expr::Literal(LiteralValue::String(text)) = &node.expr { Some(text.inner()) } else { None }
}

/// `cel.bind(name, value, result)` is a loop of no rounds, whose accumulator has the name.
fn as_binding(call: &CallExpr) -> Option<ComprehensionExpr> {
    let is_bind = call.func_name == "bind" && call.target.as_ref()?.expr == Expr::Ident("cel".to_owned());
    let [variable, value, result] = call.args.as_slice() else { return None };
    let Expr::Ident(name) = &variable.expr else { return None };
    // A list that is bound and then repeated would double at each step.
    if !is_bind || !matches!(value.expr, Expr::Select(_) | Expr::Call(CallExpr { target: None, .. })) {
        return None;
    }
    Some(ComprehensionExpr {
        iter_range: IdedExpr { id: 0, expr: Expr::List(ListExpr::default()) },
        iter_var: "#unused".to_owned(),
        iter_var2: None,
        accu_var: name.clone(),
        accu_init: value.clone(),
        loop_cond: variable.clone(),
        loop_step: variable.clone(),
        result: result.clone(),
    })
}
