//! Aligned columns, with a colour for each row.

use anstyle::Style;

use super::style::{BOLD, DIM, GREEN, RED, YELLOW};
use crate::text::sanitize::sanitize_for_terminal;
use crate::text::words::clipped;

/// Every row is padded to the widest cell.
const MAX_CELL_BYTES: usize = 4096;

pub fn colour_of(state: &str) -> Style {
    match state {
        "Succeeded" | "Completed" => GREEN,
        "Failed" | "Error" | "Stuck" | "CrashLoopBackOff" => RED,
        "Running" => YELLOW,
        "LeftOut" | "Queued" | "NotEntered" => DIM,
        _ => Style::new(),
    }
}

pub struct Table<const COLUMNS: usize> {
    cells: comfy_table::Table,
    row_styles: Vec<Style>,
}

impl<const COLUMNS: usize> Table<COLUMNS> {
    pub fn new(headings: [&str; COLUMNS]) -> Self {
        let mut table = Self { cells: comfy_table::Table::new(), row_styles: Vec::new() };
        table.cells.load_preset(comfy_table::presets::NOTHING);
        table.add(BOLD, headings);
        for column in table.cells.column_iter_mut() {
            column.set_padding((0, 2));
        }
        table
    }

    pub fn add(&mut self, style: Style, row: [&str; COLUMNS]) {
        self.cells.add_row(row.map(|cell| sanitize_for_terminal(clipped(cell, MAX_CELL_BYTES))));
        self.row_styles.push(style);
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        // A sanitized cell has no line break, so each row is one line.
        for (line, style) in self.cells.lines().zip(&self.row_styles) {
            text += &format!("{style}{}{style:#}\n", line.trim_end());
        }
        text
    }
}
