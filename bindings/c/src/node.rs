//! A node that is written in C.

use std::collections::BTreeSet;
use std::ffi::{c_char, c_void};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use tonegraph::Layout;
use tonegraph::custom::{BLOCK_FRAMES, Block, Io, Node, NodeError, Param, Ports, Processor, Setup, Tail};

use crate::arguments::{Growable, UserData, read_struct, slice, text};
use crate::handles::new_id;
use crate::project::TgLoader;
use crate::result::{Failure, TgResult, guard};

/// The frames that a node renders in each call.
pub const TG_BLOCK_FRAMES: usize = 128;
/// The node is a mono source, and not an effect.
pub const TG_NODE_SOURCE: u32 = 1;

const _: () = assert!(TG_BLOCK_FRAMES == BLOCK_FRAMES && size_of::<Block>() == size_of::<[f32; BLOCK_FRAMES]>());

/// A number that files, commands and edges can set.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TgParam {
    /// Its key.
    pub name: *const c_char,
    /// Its default.
    pub value: f32,
    /// The least that it can be.
    pub min: f32,
    /// The most that it can be.
    pub max: f32,
}

/// A parameter's straight line across one block.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct TgRamp {
    /// Its value on the last frame of the block before.
    pub start: f32,
    /// Its value on the last frame of this one.
    pub end: f32,
}

/// A kind of node. Each use of it, in a graph or in a voice, has a state of its own.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TgNodeKind {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Any of `TG_NODE_...`.
    pub flags: u32,
    /// What files and commands call it.
    pub kind: *const c_char,
    /// Its parameters.
    pub params: *const TgParam,
    /// How many there are.
    pub param_count: usize,
    /// For how long an effect sounds after its input has stopped. It is skipped after that.
    pub tail_s: f64,
    /// `create` and `release` are given it.
    pub user: *mut c_void,
    /// Makes a state with all the memory that it will need, or returns null to fail. Without this, the state is `user`.
    pub create: Option<unsafe extern "C" fn(user: *mut c_void, sample_rate: u32, channels: u32) -> *mut c_void>,
    /// Renders a block in place, on the render thread, so it must not allocate, lock or wait.
    ///
    /// `samples` has `TG_BLOCK_FRAMES` of one channel after another. They start as an effect's input, or as silence.
    pub process:
        Option<unsafe extern "C" fn(state: *mut c_void, samples: *mut f32, channels: u32, params: *const TgRamp)>,
    /// If it is not null, it makes a state as good as new, on the render thread.
    pub reset: Option<unsafe extern "C" fn(state: *mut c_void)>,
    /// If it is not null, it frees what `create` made. It is never called on the render thread.
    pub destroy: Option<unsafe extern "C" fn(state: *mut c_void)>,
    /// If it is not null, it is called once nothing needs `user`. A registration that fails doesn't call it.
    pub release: Option<unsafe extern "C" fn(user: *mut c_void)>,
}

unsafe impl Growable for TgNodeKind {}

struct Kind {
    name: String,
    id: u64,
    is_source: bool,
    params: Vec<Param>,
    tail_s: f64,
    user: UserData,
    create: Option<unsafe extern "C" fn(*mut c_void, u32, u32) -> *mut c_void>,
    process: unsafe extern "C" fn(*mut c_void, *mut f32, u32, *const TgRamp),
    reset: Option<unsafe extern "C" fn(*mut c_void)>,
    destroy: Option<unsafe extern "C" fn(*mut c_void)>,
}

#[derive(Clone, Serialize)]
struct ForeignNode {
    #[serde(skip)]
    kind: Arc<Kind>,
}

impl Node for ForeignNode {
    fn kind(&self) -> &str {
        &self.kind.name
    }

    fn ports(&self) -> Ports {
        if self.kind.is_source { Ports::source(Layout::Mono) } else { Ports::effect() }
    }

    fn params(&self) -> Vec<Param> {
        self.kind.params.clone()
    }

    fn prepare(&self, setup: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        let kind = self.kind.clone();
        let channels = if kind.is_source { 1 } else { setup.layout.channels() as u32 };
        let state = match kind.create {
            Some(create) => {
                let pointer = unsafe { create(kind.user.pointer, setup.sample_rate, channels) };
                if pointer.is_null() {
                    return Err("its `create` has returned null".to_owned().into());
                }
                UserData { pointer, release: kind.destroy }
            }
            None => UserData { pointer: kind.user.pointer, release: None },
        };
        let tail_frames = (kind.tail_s * f64::from(setup.sample_rate)).ceil() as u64;
        let tail = if kind.is_source { Tail::Endless } else { Tail::Frames(tail_frames) };
        Ok(Box::new(ForeignProcessor { state, ramps: vec![TgRamp::default(); kind.params.len()], tail, kind }))
    }

    fn fingerprint(&self) -> u64 {
        self.kind.id
    }
}

struct ForeignProcessor {
    /// First, so that it is destroyed before the kind's `user` is released.
    state: UserData,
    ramps: Vec<TgRamp>,
    tail: Tail,
    kind: Arc<Kind>,
}

impl Processor for ForeignProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        for (index, ramp) in self.ramps.iter_mut().enumerate() {
            let param = io.param(index);
            *ramp = TgRamp { start: param.start, end: param.end };
        }
        if !self.kind.is_source {
            io.pass_through();
        }
        let blocks = io.output(0);
        unsafe {
            (self.kind.process)(
                self.state.pointer,
                blocks.as_mut_ptr().cast(),
                blocks.len() as u32,
                self.ramps.as_ptr(),
            )
        };
    }

    fn tail(&self) -> Tail {
        self.tail
    }

    fn reset(&mut self) {
        if let Some(reset) = self.kind.reset {
            unsafe { reset(self.state.pointer) };
        }
    }
}

/// A parameter's name must last as long as the process. Each is kept once, however often it is registered.
fn lasting(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock();
    let kept = names.get(name).copied().unwrap_or_else(|| String::leak(name.into()));
    names.insert(kept);
    kept
}

unsafe fn read_param(param: &TgParam) -> Result<Param, Failure> {
    let name = unsafe { text(param.name, "name") }?;
    if !(param.min..=param.max).contains(&param.value) {
        return Err(Failure::invalid(format!("the `value` of `{name}` is not from its `min` to its `max`")));
    }
    Ok(Param::new(lasting(name), param.value, param.min..=param.max))
}

/// Adds a kind of node to the projects that a loader reads, and to the engines that load those.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_loader_register(loader: TgLoader, kind: *const TgNodeKind) -> TgResult {
    guard(|| {
        let given = unsafe { read_struct(kind, "kind") }?;
        let name = unsafe { text(given.kind, "kind") }?;
        let process = given.process.ok_or_else(|| Failure::null("process"))?;
        let params = unsafe { slice(given.params, given.param_count, "params") }?;
        let params = params.iter().map(|param| unsafe { read_param(param) }).collect::<Result<_, _>>()?;
        if !(0.0..=3600.0).contains(&given.tail_s) {
            return Err(Failure::invalid(format!("`tail_s` must be from 0 to 3600, and is {}", given.tail_s)));
        }
        loader.change(|loader| {
            let kind = Kind {
                name: name.into(),
                id: new_id(),
                is_source: given.flags & TG_NODE_SOURCE != 0,
                params,
                tail_s: given.tail_s,
                user: UserData { pointer: given.user, release: given.release },
                create: given.create,
                process,
                reset: given.reset,
                destroy: given.destroy,
            };
            loader.register_node(name, ForeignNode { kind: Arc::new(kind) })
        })
    })
}
