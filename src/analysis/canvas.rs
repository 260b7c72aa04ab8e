//! A picture that is drawn pixel by pixel, and saved as a PNG.

pub(super) type Colour = [u8; 3];

/// From silence to full scale, rising in lightness.
const PALETTE: [[f32; 3]; 5] =
    [[0.0, 0.0, 4.0], [80.0, 18.0, 123.0], [183.0, 55.0, 121.0], [252.0, 137.0, 97.0], [252.0, 253.0, 191.0]];

/// Each glyph's rows from the top, three pixels wide, as the digits of an octal number.
const GLYPHS: [(char, u16); 16] = [
    ('0', 0o75557),
    ('1', 0o26227),
    ('2', 0o71747),
    ('3', 0o71717),
    ('4', 0o55711),
    ('5', 0o74717),
    ('6', 0o74757),
    ('7', 0o71122),
    ('8', 0o75757),
    ('9', 0o75717),
    ('-', 0o00700),
    ('.', 0o00002),
    ('s', 0o03636),
    ('d', 0o11757),
    ('B', 0o65656),
    ('m', 0o00775),
];
/// The pixels on each side of one of a glyph's own.
const GLYPH_SCALE: i64 = 3;

/// The colour of a level, in a range that ends at 0 dB.
pub(super) fn colour_of(db: f32, range_db: f32) -> Colour {
    let place = (1.0 + db / range_db).clamp(0.0, 0.999) * (PALETTE.len() - 1) as f32;
    let below = PALETTE[place as usize];
    let above = PALETTE[place as usize + 1];
    [0, 1, 2].map(|part| (below[part] + (above[part] - below[part]) * place.fract()) as u8)
}

pub(super) struct Canvas {
    width: usize,
    pixels: Vec<Colour>,
}

impl Canvas {
    pub fn new(width: usize, height: usize) -> Self {
        Self { width, pixels: vec![[20, 23, 28]; width * height] }
    }

    /// What lies off the canvas is left out.
    pub fn fill(&mut self, [left, top]: [i64; 2], [width, height]: [i64; 2], colour: Colour) {
        let columns = left.clamp(0, self.width as i64) as usize..(left + width).clamp(0, self.width as i64) as usize;
        for row in self.pixels.chunks_mut(self.width).take((top + height).max(0) as usize).skip(top.max(0) as usize) {
            row[columns.clone()].fill(colour);
        }
    }

    pub fn set(&mut self, column: usize, row: usize, colour: Colour) {
        self.pixels[row * self.width + column] = colour;
    }

    /// A line that is this many pixels thick.
    pub fn line(&mut self, from: [f32; 2], to: [f32; 2], thickness: i64, colour: Colour) {
        // Only the part that is on the canvas is stepped along.
        let size = [self.width, self.pixels.len() / self.width];
        let mut shares = 0.0f64..1.0;
        let steps = [0, 1].map(|axis| f64::from(to[axis]) - f64::from(from[axis]));
        for axis in (0..2).filter(|&axis| steps[axis] != 0.0) {
            let [first, second] = [0, size[axis]].map(|edge| (edge as f64 - f64::from(from[axis])) / steps[axis]);
            shares = shares.start.max(first.min(second))..shares.end.min(first.max(second));
        }
        let count = ((shares.end - shares.start) * steps[0].abs().max(steps[1].abs())).ceil() as i64;
        for step in 0..=count {
            let share = shares.start + (shares.end - shares.start) * step as f64 / count.max(1) as f64;
            let corner = [0, 1]
                .map(|axis| (f64::from(from[axis]) + steps[axis] * share - thickness as f64 / 2.0).round() as i64);
            self.fill(corner, [thickness; 2], colour);
        }
    }

    /// Writes a number with its unit. Any other letter leaves a space.
    pub fn label(&mut self, [left, top]: [i64; 2], text: &str, colour: Colour) {
        for (place, letter) in text.chars().enumerate() {
            let glyph = GLYPHS.iter().find(|(known, _)| *known == letter).map_or(0, |&(_, glyph)| glyph);
            for pixel in (0..15).filter(|pixel| glyph >> (14 - pixel) & 1 == 1) {
                let corner = [left + (4 * place as i64 + pixel % 3) * GLYPH_SCALE, top + pixel / 3 * GLYPH_SCALE];
                self.fill(corner, [GLYPH_SCALE; 2], colour);
            }
        }
    }

    pub fn to_png(&self) -> Vec<u8> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width as u32, (self.pixels.len() / self.width) as u32);
        encoder.set_color(png::ColorType::Rgb);
        // Writing to memory can't fail.
        let _ = encoder.write_header().and_then(|mut writer| writer.write_image_data(self.pixels.as_flattened()));
        file
    }
}
