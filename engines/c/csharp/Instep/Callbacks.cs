#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using static Instep.Native;

namespace Instep
{
    /// <summary>Mono and IL2CPP know this attribute by its name, and compile its method's entry ahead of time.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type type) { }
    }

    /// <summary>A world while the library has it. Its GCHandle is the `world` pointer.</summary>
    internal sealed unsafe class Loan : IDisposable
    {
        internal readonly World World;
        internal readonly IntPtr Pointer;
        Arguments? outcome;

        internal Loan(World world)
        {
            World = world ?? throw new ArgumentNullException(nameof(world));
            Pointer = GCHandle.ToIntPtr(GCHandle.Alloc(this));
        }

        internal static Loan At(IntPtr pointer) => (Loan)GCHandle.FromIntPtr(pointer).Target;

        internal byte* Outcome()
        {
            if (!(World.Outcome is string words)) return null;
            outcome?.Dispose();
            return (outcome = new Arguments()).Utf8(words);
        }

        public void Dispose()
        {
            outcome?.Dispose();
            GCHandle.FromIntPtr(Pointer).Free();
        }
    }

    /// <summary>
    /// The entries from C. To be safe under AOT they are static, take only blittable values, and let
    /// no exception out.
    /// </summary>
    internal static unsafe class Callbacks
    {
        const CallingConvention C = CallingConvention.Cdecl;
        [UnmanagedFunctionPointer(C)] delegate void Plain(IntPtr world, IntPtr call);
        [UnmanagedFunctionPointer(C)] delegate void WithPointer(IntPtr world, void* argument, IntPtr call);
        [UnmanagedFunctionPointer(C)] delegate void WithState(IntPtr world, Bytes state, IntPtr call);
        [UnmanagedFunctionPointer(C)] delegate void WithSeat(IntPtr world, uint seat, ulong random, IntPtr call);
        [UnmanagedFunctionPointer(C)] delegate IntPtr GivesPointer(IntPtr world, IntPtr call);
        [UnmanagedFunctionPointer(C)] delegate byte GivesFlag(IntPtr world, IntPtr call);
        [UnmanagedFunctionPointer(C)] delegate void Ends(IntPtr world);

        // An entry lives only as long as its delegate.
        static readonly List<Delegate> kept = new List<Delegate>();
        internal static readonly IntPtr Step = Entry<WithPointer>(OnStep), Save = Entry<Plain>(OnSave),
            Load = Entry<WithState>(OnLoad), Start = Entry<WithPointer>(OnStart), Hash = Entry<Plain>(OnHash),
            Describe = Entry<WithState>(OnDescribe), Outcome = Entry<GivesPointer>(OnOutcome),
            MayPause = Entry<GivesFlag>(OnMayPause), Bot = Entry<WithSeat>(OnBot),
            Create = Entry<GivesPointer>(OnCreate), Destroy = Entry<Ends>(OnDestroy);

        static IntPtr Entry<T>(T method) where T : Delegate
        {
            kept.Add(method);
            return Marshal.GetFunctionPointerForDelegate(method);
        }

        static void Fail(IntPtr call, Exception exception)
        {
            using var copies = new Arguments();
            instep_fail(call, copies.Utf8(exception.ToString().Replace('\0', ' ')));
        }

        [MonoPInvokeCallback(typeof(WithPointer))]
        static void OnStep(IntPtr world, void* frame, IntPtr call)
        {
            try { Loan.At(world).World.Step(in *(Frame*)frame, new Call(call)); }
            catch (Exception exception) { Fail(call, exception); }
        }

        [MonoPInvokeCallback(typeof(Plain))]
        static void OnSave(IntPtr world, IntPtr call)
        {
            try { Loan.At(world).World.Save(new Call(call)); }
            catch (Exception exception) { Fail(call, exception); }
        }

        [MonoPInvokeCallback(typeof(WithState))]
        static void OnLoad(IntPtr world, Bytes state, IntPtr call)
        {
            try { Loan.At(world).World.Load(state.Span); }
            catch (Exception exception) { Fail(call, exception); }
        }

        [MonoPInvokeCallback(typeof(WithPointer))]
        static void OnStart(IntPtr world, void* start, IntPtr call)
        {
            try { Loan.At(world).World.Start(ref *(Start*)start); }
            catch (Exception exception) { Fail(call, exception); }
        }

        [MonoPInvokeCallback(typeof(Plain))]
        static void OnHash(IntPtr world, IntPtr call)
        {
            try { ((IHash)Loan.At(world).World).Hash(new Call(call)); }
            catch (Exception exception) { Fail(call, exception); }
        }

        [MonoPInvokeCallback(typeof(WithState))]
        static void OnDescribe(IntPtr world, Bytes state, IntPtr call)
        {
            try { ((IDescribe)Loan.At(world).World).Describe(state.Span, new Call(call)); }
            catch (Exception exception) { Fail(call, exception); }
        }

        [MonoPInvokeCallback(typeof(GivesPointer))]
        static IntPtr OnOutcome(IntPtr world, IntPtr call)
        {
            try { return (IntPtr)Loan.At(world).Outcome(); }
            catch (Exception exception) { Fail(call, exception); return IntPtr.Zero; }
        }

        [MonoPInvokeCallback(typeof(GivesFlag))]
        static byte OnMayPause(IntPtr world, IntPtr call)
        {
            try { return Loan.At(world).World.MayPause ? (byte)1 : (byte)0; }
            catch (Exception exception) { Fail(call, exception); return 0; }
        }

        [MonoPInvokeCallback(typeof(WithSeat))]
        static void OnBot(IntPtr world, uint seat, ulong random, IntPtr call)
        {
            try { ((IBot)Loan.At(world).World).Bot(seat, random, new Call(call)); }
            catch (Exception exception) { Fail(call, exception); }
        }

        [MonoPInvokeCallback(typeof(GivesPointer))]
        static IntPtr OnCreate(IntPtr factory, IntPtr call)
        {
            try { return new Loan(((Func<World>)GCHandle.FromIntPtr(factory).Target)()).Pointer; }
            catch (Exception exception) { Fail(call, exception); return IntPtr.Zero; }
        }

        [MonoPInvokeCallback(typeof(Ends))]
        static void OnDestroy(IntPtr world) => Loan.At(world).Dispose();
    }
}
