// Walks past a humming machine, and prints what happens. It takes the path of `walk.toml`.

using System;
using System.Numerics;
using System.Threading;
using Tonegraph;

using var project = Project.Open(args[0]);
using var engine = AudioEngine.Live(new Settings { Project = project });
engine.Play("machine", new PlayOptions { Pose = new Vector3(0, 0, -3) });

for (var frame = 0; frame < 120; frame++)
{
    engine.MoveListener(new Vector3(frame / 10f - 6, 0, 0));
    while (engine.PollEvent() is { } happened)
    {
        Console.WriteLine(happened.Json);
    }
    Thread.Sleep(1000 / 60);
}
