//! R leaves a function by a long jump on an error, an interrupt or a condition that is caught, and
//! that would skip Rust's destructors. Here a jump is held up and becomes a panic. Once that has
//! unwound, `rust_value()` in R sends the jump on its way.

use std::ffi::{c_int, c_void};
use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::OnceLock;

use extendr_api::SEXP;
use extendr_api::prelude::*;

/// `rust_value()` knows the error by this text.
const HELD_UP: &str = "R left a call from Rust.";

#[expect(improper_ctypes, reason = "R's objects are only pointed to")]
unsafe extern "C-unwind" {
    fn R_UnwindProtect(
        body: extern "C" fn(*mut c_void) -> SEXP,
        data: *mut c_void,
        cleanup: extern "C-unwind" fn(*mut c_void, c_int),
        cleanup_data: *mut c_void,
        destination: SEXP,
    ) -> SEXP;
    fn R_MakeUnwindCont() -> SEXP;
    fn R_ContinueUnwind(destination: SEXP) -> !;
    fn R_PreserveObject(object: SEXP);
    pub fn Rf_eval(call: SEXP, environment: SEXP) -> SEXP;
    fn Rf_namesgets(vector: SEXP, names: SEXP) -> SEXP;
    fn CAR(pair: SEXP) -> SEXP;
}

/// Where R records the last jump.
fn destination() -> SEXP {
    static ADDRESS: OnceLock<usize> = OnceLock::new();
    // SAFETY: bindings run on R's thread, and the object is preserved for good.
    *ADDRESS.get_or_init(|| unsafe {
        let destination = R_MakeUnwindCont();
        R_PreserveObject(destination);
        destination as usize
    }) as SEXP
}

/// Runs code in which R may allocate or fail. A jump still skips the frames of `call` itself, so
/// it should borrow what it uses.
pub fn guarded<T>(mut call: impl FnMut() -> T) -> T {
    let mut outcome = None;
    unwind_protect(&mut || outcome = Some(catch_unwind(AssertUnwindSafe(&mut call))))
        .and_then(|()| outcome.expect("the call has returned"))
        .unwrap_or_else(|panic| resume_unwind(panic))
}

/// Fails if R jumps out of `body`, which must not panic.
fn unwind_protect(mut body: &mut dyn FnMut()) -> std::thread::Result<()> {
    extern "C" fn run(body: *mut c_void) -> SEXP {
        // SAFETY: it points to `body` below. R overwrites the value of the last jump with this
        // result, so that value is passed back, for the sake of a guard within this one.
        unsafe {
            (*body.cast::<&mut dyn FnMut()>())();
            CAR(destination())
        }
    }
    extern "C-unwind" fn hold_up(_: *mut c_void, is_jump: c_int) {
        if is_jump != 0 {
            resume_unwind(Box::new(HELD_UP));
        }
    }
    let data = (&raw mut body).cast();
    // extendr declares the same function as one that cannot unwind. The compiler would believe that
    // here too, and drop the handler below, if it could see which function is called.
    let protect: unsafe extern "C-unwind" fn(_, _, _, _, _) -> _ = R_UnwindProtect;
    // SAFETY: R calls `hold_up` after it has closed its own context, so a panic may leave from there.
    let protected = || unsafe {
        black_box(protect)(run, data, hold_up, data, destination());
    };
    // extendr's lock is taken out here, where neither a jump nor a panic passes it.
    single_threaded(|| catch_unwind(protected))
}

/// extendr's `set_names()` aborts the process if R jumps.
pub fn set_names(list: &mut List, names: &Robj) {
    // SAFETY: both objects are protected.
    guarded(|| unsafe { Rf_namesgets(list.get(), names.get()) });
}

/// Calls an R function in sight of the user's condition handlers, which extendr's `call()` hides.
pub fn call(function: &Robj, arguments: [f64; 2]) {
    let call = guarded(|| {
        Language::from_values([function.clone(), arguments[0].into(), arguments[1].into()])
    });
    let environment = base_env();
    // SAFETY: both objects are protected, and the result is not used.
    guarded(|| unsafe { Rf_eval(call.get(), environment.get()) });
}

#[extendr]
fn rust_resume_jump() {
    // SAFETY: R calls this only on the error that a held-up jump has just become, so the frame that
    // it was going to is still there. Nothing here has a destructor.
    unsafe { R_ContinueUnwind(destination()) }
}

extendr_module! {
    mod jump;
    fn rust_resume_jump;
}
