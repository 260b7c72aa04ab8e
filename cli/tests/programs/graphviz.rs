use std::process::Command;

use tonegraph::Graph;
use tonegraph::nodes::Sum;

#[test]
fn any_name_stays_text_in_dot_and_in_svg() {
    let names = ["a\"]; b -> c [x=\"", "back\\", "\\n \\g", "<b>&amp;</b>", "]]><script>", "{é|ü}"];
    let mut graph = Graph::new();
    for name in names.iter() {
        graph.add(name, Sum::new()).and_then(|node| graph.connect(node, "out")).unwrap();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, graph.diagram().to_dot()).unwrap();
    let drawn = Command::new("dot").arg("-Tsvg").arg(file.path()).output().expect("Graphviz is installed");
    for svg in [String::from_utf8(drawn.stdout).unwrap(), graph.diagram().to_svg()] {
        let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
        let svg = roxmltree::Document::parse_with_options(&svg, options).unwrap();
        let labels: Vec<_> =
            svg.descendants().filter(|node| node.has_tag_name("text")).filter_map(|node| node.text()).collect();
        assert!(labels.len() == 2 * (names.len() + 1) && names.iter().all(|name| labels.contains(name)), "{labels:?}");
    }
}
