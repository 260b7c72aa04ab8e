#nullable enable
using System.Numerics;
using Tonegraph.Native;

namespace Tonegraph
{
    /// <summary>Where something is. +X is right, +Y is up, and the listener starts at the origin facing -Z.</summary>
    public struct Pose
    {
        /// <summary>Its position.</summary>
        public Vector3 At { get; set; }

        /// <summary>Its heading. Zero leaves that as it is.</summary>
        public Vector3 Facing { get; set; }

        /// <summary>For a listener or a mesh, the way that its top points. Zero leaves that as it is.</summary>
        public Vector3 Up { get; set; }

        /// <summary>In units a second. Without one, it is derived from the positions.</summary>
        public Vector3? Velocity { get; set; }

        /// <summary>For an emitter, the full extents of a box round it.</summary>
        public Vector3? Size { get; set; }

        /// <summary>Whether the move is a jump, which has no Doppler.</summary>
        public bool Teleport { get; set; }

        /// <summary>The pose that has only a position.</summary>
        public static implicit operator Pose(Vector3 at) => new Pose { At = at };

        internal unsafe TgPose ToNative() => new TgPose
        {
            size = (uint)sizeof(TgPose),
            flags = (Velocity == null ? 0 : Calls.TG_POSE_VELOCITY)
                | (Size == null ? 0 : Calls.TG_POSE_EXTENTS)
                | (Teleport ? Calls.TG_POSE_TELEPORT : 0),
            at = ToNative(At),
            facing = ToNative(Facing),
            up = ToNative(Up),
            velocity = ToNative(Velocity.GetValueOrDefault()),
            extents = ToNative(Size.GetValueOrDefault()),
        };

        private static TgVector ToNative(Vector3 vector) => new TgVector { x = vector.X, y = vector.Y, z = vector.Z };
    }
}
