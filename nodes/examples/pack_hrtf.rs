//! Makes the HRTF that is built in. `data/README.md` has the command.

use tonegraph_nodes::Hrtf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [sofa, output] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: pack_hrtf IN.sofa OUT.hrtf".into());
    };
    Ok(std::fs::write(output, Hrtf::pack(&std::fs::read(sofa)?)?)?)
}
