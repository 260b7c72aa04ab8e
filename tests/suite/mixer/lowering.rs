use super::*;

#[test]
fn a_bus_lowers_to_its_effects_layers_and_sends() {
    let engine = project(
        "mixer = { default_buses = false }
        bus = [
            { name = 'world', gain_db = -2 },
            { name = 'guns', parent = 'world', meter = true, effects = [{ kind = 'lowpass' }, { kind = 'lowpass' }], sends = [{ to = 'hall', gain_db = -9 }] },
            { name = 'hall', effects = [{ kind = 'reverb' }] },
        ]",
    );
    insta::assert_snapshot!(engine.graph());
}

#[test]
fn rules_lower_to_a_chain_behind_late_keys() {
    let engine = project(
        "mixer = { chain = 'ldr' }
        duck = [
            { name = 'a', trigger = 'dialogue', target = 'music' },
            { name = 'b', trigger = 'sfx', target = 'music', key = 'level', ratio = 3 },
            { name = 'c', trigger = 'dialogue', target = 'music', priority = 1, when = ['combat'] },
        ]",
    );
    let dump = engine.graph().to_string();
    let lines = dump.lines().filter(|line| ["duck/", "/key/", "out/"].iter().any(|part| line.contains(part)));
    insta::assert_snapshot!(lines.collect::<Vec<_>>().join("\n"));
}

#[test]
fn gains_mutes_and_tags_need_no_recompile() {
    let mut engine = project("duck = [{ name = 'a', trigger = 'ui', target = 'sfx', when = ['x'] }]");
    let ids = |engine: &Offline| engine.graph().nodes().map(|(id, ..)| id).collect::<Vec<_>>();
    let before = ids(&engine);
    run(&mut engine, "volume sfx slider=0.5; mute ui; tag add x; loading on; solo music; pause bus/sfx");
    assert_eq!(ids(&engine), before);
}
