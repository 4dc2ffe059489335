//! A fit's copy of its data. A vector or matrix that is mostly zeros keeps only its other values,
//! in an ALTREP object that R sees as a plain one, and is written out if R code reads it.
//!
//! `data1` is a list of each column's rows and values in turn, with no rows for a column that is
//! kept in full, and last the height. `data2` is the plain vector once there is one.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::slice::{from_raw_parts, from_raw_parts_mut};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use extendr_api::prelude::*;
use extendr_ffi::SEXPTYPE::{INTSXP, LGLSXP, REALSXP, VECSXP};
use extendr_ffi::*;
use rarelogit_core::matrix::column::Column;

use crate::jump::{Rf_eval, guarded};

/// Shorter columns are copied faster than they are packed.
const LEAST_HEIGHT: usize = 1000;

/// The ALTREP class for each of these types.
static CLASSES: [AtomicPtr<SEXPREC>; 3] = [const { AtomicPtr::new(null_mut()) }; 3];
const TYPES: [SEXPTYPE; 3] = [REALSXP, INTSXP, LGLSXP];

#[expect(improper_ctypes, reason = "R's objects are only pointed to")]
unsafe extern "C" {
    fn DUPLICATE_ATTRIB(to: SEXP, from: SEXP);
    fn Rf_lang3(function: SEXP, first: SEXP, second: SEXP) -> SEXP;
}

/// # Safety
/// R calls this as it loads the library `dll`.
#[unsafe(no_mangle)]
unsafe extern "C" fn register_packed_classes(dll: *mut DllInfo) {
    unsafe {
        let package = c"rarelogit".as_ptr();
        let classes = [
            R_make_altreal_class(c"packed_double".as_ptr(), package, dll),
            R_make_altinteger_class(c"packed_integer".as_ptr(), package, dll),
            R_make_altlogical_class(c"packed_logical".as_ptr(), package, dll),
        ];
        for (class, stored) in classes.into_iter().zip(&CLASSES) {
            R_set_altrep_Length_method(class, Some(length));
            R_set_altvec_Dataptr_method(class, Some(write_out));
            R_set_altvec_Dataptr_or_null_method(class, Some(written_out));
            R_set_altvec_Extract_subset_method(class, Some(subset));
            stored.store(class.ptr, Relaxed);
        }
    }
}

fn class(kind: SEXPTYPE) -> Option<R_altrep_class_t> {
    let index = TYPES.iter().position(|&known| known == kind)?;
    Some(R_altrep_class_t { ptr: CLASSES[index].load(Relaxed) })
}

/// The columns of `x`, if it is packed. R may have changed one that has been written out.
pub fn columns(x: &Robj) -> Option<impl ExactSizeIterator<Item = Column<'_>>> {
    // SAFETY: `x` protects `data1`, which never changes.
    unsafe {
        let x = x.get();
        let is_packed = R_altrep_inherits(x, class(TYPEOF(x))?) == Rboolean::TRUE;
        (is_packed && written_out(x).is_null()).then(|| parts(x))
    }
}

unsafe fn parts<'a>(x: SEXP) -> impl ExactSizeIterator<Item = Column<'a>> {
    let data = unsafe { R_altrep_data1(x) };
    (0..unsafe { XLENGTH(data) } / 2).map(move |index| unsafe {
        let (rows, values) = (VECTOR_ELT(data, 2 * index), VECTOR_ELT(data, 2 * index + 1));
        let values = elements(REAL(values), XLENGTH(values));
        if rows == R_NilValue {
            Column::Real(values)
        } else {
            Column::Sparse { rows: elements(INTEGER(rows), XLENGTH(rows)), values }
        }
    })
}

/// R's pointer to no elements need not be aligned.
unsafe fn elements<'a, T>(start: *mut T, count: R_xlen_t) -> &'a mut [T] {
    if count == 0 { &mut [] } else { unsafe { from_raw_parts_mut(start, count as usize) } }
}

unsafe extern "C" fn length(x: SEXP) -> R_xlen_t {
    unsafe {
        let data = R_altrep_data1(x);
        XLENGTH(data) / 2 * *INTEGER(VECTOR_ELT(data, XLENGTH(data) - 1)) as R_xlen_t
    }
}

unsafe extern "C" fn written_out(x: SEXP) -> *const c_void {
    unsafe {
        let plain = R_altrep_data2(x);
        if plain == R_NilValue { null() } else { DATAPTR_RO(plain) }
    }
}

unsafe extern "C" fn write_out(x: SEXP, _writable: Rboolean) -> *mut c_void {
    unsafe fn fill<T: Copy>(x: SEXP, start: *mut T, convert: impl Fn(f64) -> T) {
        let (cells, parts) = unsafe { (elements(start, length(x)), parts(x)) };
        for (cells, column) in cells.chunks_mut(cells.len() / parts.len()).zip(parts) {
            cells.fill(convert(0.0));
            column.for_each_non_zero(|row, value| cells[row] = convert(value));
        }
    }
    unsafe {
        if R_altrep_data2(x) == R_NilValue {
            let plain = Rf_allocVector(TYPEOF(x), length(x));
            if TYPEOF(x) == REALSXP {
                fill(x, REAL(plain), |value| value);
            } else {
                fill(
                    x,
                    INTEGER(plain),
                    |value| if value.is_nan() { R_NaInt } else { value as i32 },
                );
            }
            R_set_altrep_data2(x, plain);
        }
        written_out(x).cast_mut()
    }
}

/// R itself would ask for one element at a time, which takes several times as long.
unsafe extern "C" fn subset(x: SEXP, positions: SEXP, _call: SEXP) -> SEXP {
    unsafe {
        write_out(x, Rboolean::FALSE);
        let call = Rf_lang3(Rf_install(c".subset".as_ptr()), R_altrep_data2(x), positions);
        let part = Rf_eval(Rf_protect(call), R_BaseEnv);
        Rf_unprotect(1);
        part
    }
}

/// Only columns that the core would itself read as sparse lose their zeros, so no result changes.
unsafe fn pack(x: SEXP) -> Option<SEXP> {
    unsafe {
        let (class, start) = (class(TYPEOF(x))?, DATAPTR_OR_NULL(x));
        let height = if TYPEOF(x) == REALSXP { Rf_nrows(x) } else { XLENGTH(x).try_into().ok()? };
        // A class may give -0 a meaning, as integer64 does, and here it would become 0.
        if (height as usize) < LEAST_HEIGHT || start.is_null() || Rf_isObject(x).into() {
            return None;
        }
        let column = |index: isize| {
            let (first, height) = (index * height as isize, height as usize);
            match TYPEOF(x) {
                REALSXP => Column::Real(from_raw_parts(start.cast::<f64>().offset(first), height)),
                _ => Column::Integer(from_raw_parts(start.cast(), height)),
            }
        };
        let width = XLENGTH(x) / height as isize;
        if 2 * (0..width).filter(|&index| column(index).looks_sparse()).count() <= width as usize {
            return None;
        }
        let data = Rf_protect(Rf_allocVector(VECSXP, 2 * width + 1));
        let add =
            |position, kind, count| SET_VECTOR_ELT(data, position, Rf_allocVector(kind, count));
        *INTEGER(add(2 * width, INTSXP, 1)) = height;
        for index in 0..width {
            let (source, mut count) = (column(index), 0);
            match source {
                Column::Real(values) if !source.looks_sparse() => {
                    let target = add(2 * index + 1, REALSXP, height as isize);
                    elements(REAL(target), height as isize).copy_from_slice(values);
                }
                _ => {
                    source.for_each_non_zero(|_, _| count += 1);
                    let rows = elements(INTEGER(add(2 * index, INTSXP, count)), count);
                    let values = elements(REAL(add(2 * index + 1, REALSXP, count)), count);
                    let mut next = 0;
                    source.for_each_non_zero(|row, value| {
                        (rows[next], values[next]) = (row as i32, value);
                        next += 1;
                    });
                }
            }
        }
        let packed = Rf_protect(R_new_altrep(class, data, R_NilValue));
        DUPLICATE_ATTRIB(packed, x);
        Rf_unprotect(2);
        Some(packed)
    }
}

// A list of copies that share nothing with `values`.
#[extendr]
fn rust_copies(values: List) -> Robj {
    // SAFETY: each new object is protected before R next allocates, and none has a destructor.
    guarded(|| unsafe {
        let (count, values) = (values.len() as isize, values.get());
        let copies = Rf_protect(Rf_allocVector(VECSXP, count));
        for index in 0..count {
            let value = VECTOR_ELT(values, index);
            SET_VECTOR_ELT(copies, index, pack(value).unwrap_or_else(|| Rf_duplicate(value)));
        }
        DUPLICATE_ATTRIB(copies, values);
        let copies = Robj::from_sexp(copies);
        Rf_unprotect(1);
        copies
    })
}

extendr_module! {
    mod packed;
    fn rust_copies;
}
