//! Draws a floor plan with one sound's level everywhere.

use std::fmt;

use tonegraph_director::Survey;

use super::canvas::{Canvas, Colour, colour_of};

/// How many points are worked out along the plan's longer side, and the pixels on each side of one.
const POINTS: f32 = 160.0;
const POINT_PIXELS: usize = 6;
const MARGIN_M: f32 = 2.0;
const RANGE_DB: f32 = 80.0;
const LEGEND_HEIGHT: usize = 56;
const LEAST_WIDTH: usize = 640;

const WALL: Colour = [255, 255, 255];
const ROUTE: Colour = [80, 230, 255];
const SECOND_ROUTE: Colour = [40, 140, 170];
const SOURCE: Colour = [255, 60, 60];
const LISTENER: Colour = [90, 255, 120];

/// A floor plan of one sound, seen from above with −Z at the top. [`Engine::map`](crate::Engine::map) makes one.
pub struct SoundMap {
    survey: Survey,
    /// The corners of the box that is shown.
    bounds: [[f32; 3]; 2],
    height: f32,
}

impl SoundMap {
    pub(crate) fn new(survey: Survey) -> Self {
        let margin = MARGIN_M * survey.units_per_metre();
        let [min, max] = survey.bounds();
        let bounds = [min.map(|value| value - margin), max.map(|value| value + margin)];
        Self { height: survey.listener()[1], survey, bounds }
    }

    /// Cuts the level at another height than the listener's.
    pub fn at_height(self, height: f32) -> Self {
        Self { height, ..self }
    }

    /// The gain at 1 kHz for a listener at a point, by distance, the cone and the walls. Reverb and echoes are left out.
    pub fn level_db(&mut self, point: [f32; 3]) -> f32 {
        self.survey.level_db(point)
    }

    /// A PNG. The walls are white, the sound is red, the listener is green, and the routes between them are blue.
    pub fn picture(&mut self) -> Vec<u8> {
        let [min, max] = self.bounds;
        let step = (max[0] - min[0]).max(max[2] - min[2]) / POINTS;
        let [columns, rows] = [0, 2].map(|axis| ((max[axis] - min[axis]) / step).round().max(1.0) as usize);
        let to_pixels = |point: [f32; 3]| [0, 2].map(|axis| (point[axis] - min[axis]) / step * POINT_PIXELS as f32);
        let mut canvas = Canvas::new((columns * POINT_PIXELS).max(LEAST_WIDTH), rows * POINT_PIXELS + LEGEND_HEIGHT);

        for row in 0..rows {
            for column in 0..columns {
                let point = [min[0] + (column as f32 + 0.5) * step, self.height, min[2] + (row as f32 + 0.5) * step];
                let corner = [column, row].map(|place| (place * POINT_PIXELS) as i64);
                canvas.fill(corner, [POINT_PIXELS as i64; 2], colour_of(self.level_db(point), RANGE_DB));
            }
        }
        for [from, to] in self.survey.outlines(self.bounds, self.height) {
            canvas.line(to_pixels(from), to_pixels(to), 2, WALL);
        }
        let mut routes = self.survey.routes();
        if routes.is_empty() {
            routes.push(vec![self.survey.source(), self.survey.listener()]);
        }
        for (rank, route) in routes.iter().enumerate().rev() {
            for leg in route.windows(2) {
                canvas.line(to_pixels(leg[0]), to_pixels(leg[1]), 2, if rank == 0 { ROUTE } else { SECOND_ROUTE });
            }
        }
        for (point, colour) in [(self.survey.source(), SOURCE), (self.survey.listener(), LISTENER)] {
            canvas.line(to_pixels(point), to_pixels(point), 14, [0; 3]);
            canvas.line(to_pixels(point), to_pixels(point), 10, colour);
        }
        let pixels_per_metre = self.survey.units_per_metre() / step * POINT_PIXELS as f32;
        draw_legend(&mut canvas, (rows * POINT_PIXELS) as i64, pixels_per_metre);
        canvas.to_png()
    }
}

impl fmt::Debug for SoundMap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("SoundMap")
            .field("bounds", &self.bounds)
            .field("height", &self.height)
            .finish_non_exhaustive()
    }
}

/// The colours' levels, and a bar for the scale.
fn draw_legend(canvas: &mut Canvas, top: i64, pixels_per_metre: f32) {
    const PIXELS_PER_DB: i64 = 4;
    const LEFT: i64 = 24;
    const BAR_LEFT: i64 = 430;
    const LONGEST_BAR: f32 = 200.0;
    canvas.fill([0, top], [i64::from(u16::MAX), LEGEND_HEIGHT as i64], [20, 23, 28]);
    for step in 0..=RANGE_DB as i64 {
        let db = step - RANGE_DB as i64;
        canvas.fill([LEFT + step * PIXELS_PER_DB, top + 10], [PIXELS_PER_DB, 14], colour_of(db as f32, RANGE_DB));
        if db % 20 == 0 {
            let text = if db == 0 { " 0 dB".into() } else { db.to_string() };
            canvas.label([LEFT + step * PIXELS_PER_DB - 16, top + 32], &text, WALL);
        }
    }
    let round_lengths = (0..9).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u32.pow(power)));
    let metres =
        round_lengths.take_while(|&metres| metres as f32 * pixels_per_metre <= LONGEST_BAR).last().unwrap_or(1);
    canvas.fill([BAR_LEFT, top + 16], [(metres as f32 * pixels_per_metre) as i64, 3], WALL);
    canvas.label([BAR_LEFT, top + 32], &format!("{metres} m"), WALL);
}
