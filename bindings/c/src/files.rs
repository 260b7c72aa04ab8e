//! A file system made of a program's callbacks.

use std::ffi::{CStr, CString, OsString, c_char, c_void};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use tonegraph::assets::{Entry, FileReader, FileSystem};

use crate::arguments::{Growable, UserData, read_struct, text};
use crate::project::TgLoader;
use crate::result::{Failure, TgResult, guard};

/// A program's own files. Any threads may call these at once, though only one at a time for each open file.
///
/// A path starts from the mount, and has `/` between its parts.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TgFiles {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Each callback is given it.
    pub user: *mut c_void,
    /// Opens a file and writes its length, or returns null if there is no such file. One may be open several times at once.
    pub open: Option<unsafe extern "C" fn(user: *mut c_void, path: *const c_char, length: *mut u64) -> *mut c_void>,
    /// Reads up to `count` bytes from `offset` on. Returns how many it has read, or -1 if it can't.
    pub read: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            file: *mut c_void,
            offset: u64,
            buffer: *mut c_void,
            count: usize,
        ) -> i64,
    >,
    /// Closes a file.
    pub close: Option<unsafe extern "C" fn(user: *mut c_void, file: *mut c_void)>,
    /// Calls `tg_names_add` for each file and folder in a folder. The top one is "". Only folders and patterns need it.
    pub list: Option<unsafe extern "C" fn(user: *mut c_void, folder: *const c_char, names: *mut c_void)>,
    /// If it is not null, it is called once no loader, project or engine needs `user`. A mount that fails doesn't call it.
    pub release: Option<unsafe extern "C" fn(user: *mut c_void)>,
}

unsafe impl Growable for TgFiles {}

struct Callbacks {
    user: UserData,
    open: unsafe extern "C" fn(*mut c_void, *const c_char, *mut u64) -> *mut c_void,
    read: unsafe extern "C" fn(*mut c_void, *mut c_void, u64, *mut c_void, usize) -> i64,
    close: unsafe extern "C" fn(*mut c_void, *mut c_void),
    list: Option<unsafe extern "C" fn(*mut c_void, *const c_char, *mut c_void)>,
}

struct CallbackFiles(Arc<Callbacks>);

fn c_path(path: &Path) -> io::Result<CString> {
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    Ok(CString::new(parts.join("/"))?)
}

impl CallbackFiles {
    fn open_file(&self, path: &Path) -> io::Result<OpenFile> {
        let mut length = 0;
        let file = unsafe { (self.0.open)(self.0.user.pointer, c_path(path)?.as_ptr(), &mut length) };
        if file.is_null() {
            return Err(io::Error::new(io::ErrorKind::NotFound, "no such file or directory"));
        }
        Ok(OpenFile { callbacks: self.0.clone(), file, length, position: 0 })
    }
}

impl FileSystem for CallbackFiles {
    fn open(&self, path: &Path) -> io::Result<Box<dyn FileReader>> {
        Ok(Box::new(self.open_file(path)?))
    }

    fn entry(&self, path: &Path) -> io::Result<Entry> {
        // Folders come first, since `fopen` opens one as if it were a file.
        if path.as_os_str().is_empty() || !self.list(path)?.is_empty() {
            return Ok(Entry::Folder);
        }
        Ok(Entry::File { length: self.open_file(path)?.length, version: 0 })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let mut names = Vec::<OsString>::new();
        if let Some(list) = self.0.list {
            unsafe { list(self.0.user.pointer, c_path(folder)?.as_ptr(), (&raw mut names).cast()) };
        }
        Ok(names)
    }
}

struct OpenFile {
    callbacks: Arc<Callbacks>,
    file: *mut c_void,
    length: u64,
    position: u64,
}

// `file` is used only through `&mut self`.
unsafe impl Send for OpenFile {}
unsafe impl Sync for OpenFile {}

impl Read for OpenFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.length.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let Callbacks { user, read, .. } = &*self.callbacks;
        let count = unsafe { read(user.pointer, self.file, self.position, buffer.as_mut_ptr().cast(), wanted) };
        let count = usize::try_from(count).ok().filter(|&count| count <= wanted);
        let count = count.ok_or_else(|| io::Error::other("the program's `read` has failed"))?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for OpenFile {
    fn seek(&mut self, goal: SeekFrom) -> io::Result<u64> {
        let position = match goal {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.length.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

impl Drop for OpenFile {
    fn drop(&mut self) {
        unsafe { (self.callbacks.close)(self.callbacks.user.pointer, self.file) };
    }
}

/// Has a loader read every path that starts with `name` from `files`. No path in a project there can lead outside it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_loader_mount(loader: TgLoader, name: *const c_char, files: *const TgFiles) -> TgResult {
    guard(|| {
        let name = unsafe { text(name, "name") }?;
        let files = unsafe { read_struct(files, "files") }?;
        let open = files.open.ok_or_else(|| Failure::null("open"))?;
        let read = files.read.ok_or_else(|| Failure::null("read"))?;
        let close = files.close.ok_or_else(|| Failure::null("close"))?;
        loader.change(|loader| {
            let user = UserData { pointer: files.user, release: files.release };
            loader.mount(name, CallbackFiles(Arc::new(Callbacks { user, open, read, close, list: files.list })))
        })
    })
}

/// Adds a name to those that `list` was given. It is the one call that a callback may make.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_names_add(names: *mut c_void, name: *const c_char) {
    if let Some(names) = unsafe { names.cast::<Vec<OsString>>().as_mut() }
        && !name.is_null()
    {
        names.push(unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned().into());
    }
}
