using System;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Runtime.InteropServices;
using System.Text;
using Tonegraph;
using Tonegraph.Native;

// With no arguments it runs the tests. With SCENE, SAMPLES and CAPTURE it renders two seconds of a stereo scene.
internal static class Tests
{
    private const string Game = @"
        engine = { output = 'mono', limiter = false }
        parameter = [{ name = 'far' }]
        material = [{ name = 'felt', transmission_db = [-20, -20, -20] }]
        [[sound]]
        name = 'tone'
        source = { kind = 'sine', frequency_hz = 1000 }
        curve = [{ parameter = 'far', target = 'gain_db', points = [[0, 0], [1, -20]] }]
        air_absorption = 0
        doppler = 0
        text = 'Grüß 🌍'";

    private static void Main(string[] arguments)
    {
        if (arguments.Length == 3)
        {
            Render(arguments[0], arguments[1], arguments[2]);
            return;
        }
        APlayIsSteeredByItsHandle();
        AnEmitterIsHeardByItsDistanceAndThroughAMesh();
        ALineHasItsSubtitle();
        ASavedGameComesBackInAnotherEngine();
        TheInspectorGivesItsAddress();
        AFaultIsAnExceptionWithItsCause();
        ABankIsReadFromBytesIntoAPulledEngine();
        AFramesCallsLeaveNoGarbage();
        Console.WriteLine("The C# tests have passed.");
    }

    private static void Render(string scene, string samplesPath, string capturePath)
    {
        using var project = Project.Open(scene);
        using var engine = AudioEngine.Offline(new Settings { Project = project, Capture = capturePath });
        var samples = new float[2 * 96_000];
        engine.RenderOffline(samples);
        engine.FinishCapture();
        File.WriteAllBytes(samplesPath, MemoryMarshal.AsBytes(samples.AsSpan()).ToArray());
    }

    private static void APlayIsSteeredByItsHandle()
    {
        using var engine = NewEngine();
        var voice = engine.Play("tone", new PlayOptions { GainDb = -20, Pitch = 2, Bus = "ui" });
        RequireAmplitude(engine, 0.1);
        Require(Math.Abs(voice.PositionS - 0.6) < 0.02 && voice.Explain().Contains("bus `ui`"));
        voice.Set("gain_db", 0);
        RequireAmplitude(engine, 1);
        voice.Pause();
        RequireAmplitude(engine, 0);
        Require(voice.State == TgPlayState.Paused);
    }

    private static void AnEmitterIsHeardByItsDistanceAndThroughAMesh()
    {
        using var engine = NewEngine();
        var emitter = engine.AddEmitter(new Vector3(0, 0, -4));
        engine.Play("tone", new PlayOptions { Emitter = emitter });
        RequireAmplitude(engine, 0.25);
        engine.MoveListener(new Pose { At = new Vector3(0, 0, 1), Teleport = true });
        RequireAmplitude(engine, 0.2);
        var corners = new[] { new Vector3(-200, -200, -2), new Vector3(200, -200, -2), new Vector3(0, 300, -2) };
        engine.AddMesh("wall", corners, new[] { 0, 1, 2 }, "felt");
        RequireAmplitude(engine, 0.02);
        engine.SetParameter("far", 1, emitter);
        RequireAmplitude(engine, 0.002);
    }

    private static void ALineHasItsSubtitle()
    {
        using var engine = NewEngine();
        var voice = engine.Say("tone", "high");
        RequireAmplitude(engine, 1);
        AudioEvent? polled;
        do
        {
            polled = engine.PollEvent();
        }
        while (polled != null && polled.Kind != "subtitle");
        Require(polled?.Text == "Grüß 🌍" && polled.Voice?.Number == voice.Number);
    }

    private static void ASavedGameComesBackInAnotherEngine()
    {
        using var first = NewEngine();
        first.Console("play tone gain_db=-20");
        RequireAmplitude(first, 0.1);
        using var second = NewEngine();
        Require(second.Restore(first.Save()).Length == 0);
        RequireAmplitude(second, 0.1);
    }

    private static void TheInspectorGivesItsAddress()
    {
        using var engine = NewEngine();
        Require(engine.StartInspector(allowsSaving: true).StartsWith("http://127.0.0.1:"));
    }

    private static void AFaultIsAnExceptionWithItsCause()
    {
        var engine = NewEngine();
        RequireFailure(() => engine.Play("tonne"), TgResult.UnknownName, "`tone`");
        RequireFailure(() => default(Voice).Stop(), TgResult.Null, "is null");
        engine.Dispose();
        engine.Dispose();
        RequireFailure(() => engine.Play("tone"), TgResult.StaleHandle, "has been freed");
    }

    private static void ABankIsReadFromBytesIntoAPulledEngine()
    {
        using var bank = Project.FromBytes("held.bank", File.ReadAllBytes("files/sounds.bank"));
        using var engine = AudioEngine.Pulled(new Settings { Project = bank });
        engine.Play("streamed", new PlayOptions { Loop = true });
        var samples = new float[480];
        // The stream's own thread decides when it starts.
        for (var tries = 0; tries < 1000 && Math.Abs(Amplitude(samples) - 0.1) > 0.001; tries++)
        {
            System.Threading.Thread.Sleep(10);
            Require(engine.Render(samples) == TgResult.Ok);
        }
        Require(Math.Abs(Amplitude(samples) - 0.1) <= 0.001);
    }

    private static void AFramesCallsLeaveNoGarbage()
    {
        using var engine = NewEngine();
        var emitter = engine.AddEmitter(Vector3.UnitX);
        void Frame()
        {
            emitter.Move(Vector3.UnitY);
            engine.MoveListener(Vector3.Zero);
            engine.SetParameter("far", 0.5f);
            engine.Play("tone", new PlayOptions { Emitter = emitter }).Stop();
        }
        Frame();
        var before = GC.GetAllocatedBytesForCurrentThread();
        Frame();
        Require(GC.GetAllocatedBytesForCurrentThread() == before);
    }

    private static AudioEngine NewEngine()
    {
        using var project = Project.FromBytes("game.toml", Encoding.UTF8.GetBytes(Game));
        return AudioEngine.Offline(new Settings { Project = project });
    }

    private static double Amplitude(float[] samples) => Math.Sqrt(2 * samples.Average(sample => sample * sample));

    // It goes by the last 0.1 s of 0.3 s.
    private static void RequireAmplitude(AudioEngine engine, double expected)
    {
        var samples = new float[14_400];
        engine.RenderOffline(samples);
        var amplitude = Amplitude(samples[9600..]);
        Require(Math.Abs(amplitude - expected) <= 0.02 * expected, $"The amplitude is {amplitude}, and not {expected}.");
    }

    private static void RequireFailure(Action call, TgResult kind, string words)
    {
        try
        {
            call();
        }
        catch (TonegraphException failure)
        {
            Require(failure.Kind == kind && failure.Message.Contains(words), failure.Message);
            return;
        }
        Require(false, "The call has succeeded.");
    }

    private static void Require(bool holds, string message = "A condition doesn't hold.")
    {
        if (!holds)
        {
            throw new InvalidOperationException(message);
        }
    }
}
