//! Makes a parameter of any supported type from a value of the request.

use std::any::Any;
use std::borrow::Cow;
use std::collections::VecDeque;
use std::mem::size_of;
use std::rc::Rc;
use std::sync::Arc;

use crate::{Array, Output, Value};

/// In bytes.
const ALIGNMENT: usize = 64;

/// What a panic carries when a value does not fit its parameter.
pub(crate) struct Unfit(pub String);

fn unfit(message: String) -> ! {
    std::panic::panic_any(Unfit(message))
}

pub trait Argument: Output + Sized + 'static {
    /// Whether the caller still sees it after the call. If so, it owns nothing.
    const BORROWED: bool = false;

    fn make(value: Value, loans: &mut Loans) -> Self;

    fn absent() -> Self {
        unfit("has a parameter that cannot be left out".into())
    }

    /// The items of an array of these.
    fn make_all(value: Value, loans: &mut Loans) -> Vec<Self> {
        let mut items = Vec::new();
        value.each_part(&mut |part| items.push(Self::make(part, loans)));
        items
    }

    fn lend_all(value: Value, loans: &mut Loans) -> &'static mut [Self] {
        let items = Self::make_all(value, loans);
        loans.lend(items)
    }
}

trait Loan {
    fn output(&self) -> &dyn Output;

    fn breach(&self) -> Option<&'static str> {
        None
    }
}

/// Owns what the argument of one slot borrows. The outermost array comes last.
#[derive(Default)]
pub struct Loans {
    loans: Vec<Box<dyn Loan>>,
    borrowed: bool,
    /// How many numbers past an aligned address each slice starts.
    shift: usize,
    /// The argument itself and its shape, if the next call may be given it again.
    kept: Option<(Box<dyn Any>, Vec<usize>)>,
}

impl Loans {
    pub(crate) fn new(borrowed: bool, shift: usize) -> Self {
        Self {
            borrowed,
            shift,
            ..Self::default()
        }
    }

    pub(crate) fn keep(&mut self, argument: Box<dyn Any>, value: Value) {
        self.kept = Some((argument, value.shape()));
    }

    /// The argument that was kept, with new numbers in the places of the old.
    pub(crate) fn refilled(&self, value: Value) -> Option<&dyn Any> {
        let (argument, shape) = self.kept.as_ref()?;
        let array = Array::of(self.whole()?, value.shape);
        let fits = shape == value.shape && array.flaw.is_none() && self.breach().is_none();
        (fits && unsafe { array.overwrite(value.numbers) }).then(|| &**argument)
    }

    pub(crate) fn whole(&self) -> Option<&dyn Output> {
        let outermost = self.loans.last().filter(|_| self.borrowed);
        outermost.map(|loan| loan.output())
    }

    pub(crate) fn breach(&self) -> Option<&'static str> {
        self.loans.iter().find_map(|loan| loan.breach())
    }

    /// The glue drops every borrower before the slot is taken again, which ends the loan.
    fn lend<T: Output + 'static>(&mut self, value: T) -> &'static mut T {
        let pointer = Box::into_raw(Box::new(value));
        self.loans.push(Box::new(Boxed(pointer)));
        unsafe { &mut *pointer }
    }
}

struct Boxed<T>(*mut T);

impl<T: Output> Loan for Boxed<T> {
    fn output(&self) -> &dyn Output {
        unsafe { &*self.0 }
    }
}

impl<T> Drop for Boxed<T> {
    fn drop(&mut self) {
        drop(unsafe { Box::from_raw(self.0) });
    }
}

/// Numbers between two margins, which unsafe code reads as NaN and cannot write unnoticed.
struct Guarded<T> {
    all: Vec<T>,
    inside: std::ops::Range<usize>,
    is_filling: fn(&T) -> bool,
}

impl<T: Output> Output for Guarded<T> {
    fn write(&self, array: &mut Array, level: usize) {
        self.all[self.inside.clone()].write(array, level);
    }
}

impl<T: Output> Loan for Guarded<T> {
    fn output(&self) -> &dyn Output {
        self
    }

    fn breach(&self) -> Option<&'static str> {
        let written = |margin: &[T]| !margin.iter().all(self.is_filling);
        if written(&self.all[self.inside.end..]) {
            return Some("past the end");
        }
        written(&self.all[..self.inside.start]).then(|| "before the start")
    }
}

macro_rules! scalars {
    ($($scalar:ty),*) => {$(
        impl Argument for $scalar {
            fn make(value: Value, _: &mut Loans) -> Self {
                value.numbers[0] as Self
            }
        }

        impl Output for $scalar {
            fn write(&self, _: &mut Array, _: usize) {}
        }
    )*};
}

scalars!(u8, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

impl Argument for bool {
    fn make(value: Value, _: &mut Loans) -> Self {
        value.numbers[0] != 0.0
    }
}

impl Output for bool {
    fn write(&self, _: &mut Array, _: usize) {}
}

// Nothing here is generic, so the loops over numbers are not compiled again for each port.
macro_rules! elements {
    ($($element:ty = $filling:expr),*) => {$(
        impl Argument for $element {
            fn make(value: Value, _: &mut Loans) -> Self {
                value.numbers[0] as Self
            }

            fn make_all(value: Value, _: &mut Loans) -> Vec<Self> {
                value.numbers.iter().map(|&number| number as Self).collect()
            }

            fn lend_all(value: Value, loans: &mut Loans) -> &'static mut [Self] {
                let (count, margin) = (value.count(), value.count().clamp(16, 1024));
                let slack = ALIGNMENT / size_of::<Self>() + loans.shift;
                let mut all = vec![$filling; count + 2 * margin + slack];
                let gap = (all[margin..].as_ptr() as usize).wrapping_neg() % ALIGNMENT;
                let first = margin + gap / size_of::<Self>() + loans.shift;
                let inside = first..first + count;
                all[inside.clone()].copy_from_slice(&Self::make_all(value, loans));
                let start = all[first..].as_mut_ptr();
                let is_filling = |one: &Self| one.to_ne_bytes() == $filling.to_ne_bytes();
                loans.loans.push(Box::new(Guarded { all, inside, is_filling }));
                unsafe { std::slice::from_raw_parts_mut(start, count) }
            }
        }

        impl Output for $element {
            fn write(&self, array: &mut Array, _: usize) {
                array.numbers.push(*self as f64);
            }

            fn write_all(items: &[Self], array: &mut Array, _: usize) {
                array.note_run(items, |address, numbers| {
                    for (at, &number) in numbers.iter().enumerate() {
                        unsafe { *(address as *mut Self).add(at) = number as Self };
                    }
                });
                array.numbers.extend(items.iter().map(|&item| item as f64));
            }
        }
    )*};
}

// Signalling NaNs: arithmetic makes them quiet, so a NaN computed from one margin shows in another.
elements!(
    f64 = f64::from_bits(0x7FF5_A5A5_A5A5_A5A5),
    f32 = f32::from_bits(0x7FA5_A5A5),
    u16 = 0x7FA5_u16
);

macro_rules! containers {
    ($($container:ty, $borrowed:literal, |$value:ident, $loans:ident| $made:expr $(, $absent:expr)?;)*) => {$(
        impl<T: Argument> Argument for $container {
            const BORROWED: bool = $borrowed;

            fn make($value: Value, $loans: &mut Loans) -> Self {
                $made
            }

            $(fn absent() -> Self { $absent })?
        }
    )*};
}

containers! {
    Vec<T>, false, |value, loans| T::make_all(value, loans), Vec::new();
    VecDeque<T>, false, |value, loans| T::make_all(value, loans).into();
    Box<[T]>, false, |value, loans| T::make_all(value, loans).into();
    Rc<[T]>, false, |value, loans| T::make_all(value, loans).into();
    Arc<[T]>, false, |value, loans| T::make_all(value, loans).into();
    Box<T>, false, |value, loans| T::make(value, loans).into();
    Rc<T>, false, |value, loans| T::make(value, loans).into();
    Arc<T>, false, |value, loans| T::make(value, loans).into();
    &'static [T], true, |value, loans| T::lend_all(value, loans), &[];
    &'static mut [T], true, |value, loans| T::lend_all(value, loans);
    *const T, true, |value, loans| T::lend_all(value, loans).as_ptr(), std::ptr::null();
    *mut T, true, |value, loans| T::lend_all(value, loans).as_mut_ptr();
    &'static T, true, |value, loans| <&mut T>::make(value, loans), Box::leak(Box::new(T::absent()));
    &'static mut T, true, |value, loans| { let made = T::make(value, loans); loans.lend(made) };
}

impl<T: Argument + Clone> Argument for Cow<'static, [T]> {
    fn make(value: Value, loans: &mut Loans) -> Self {
        T::make_all(value, loans).into()
    }
}

impl<T: Argument> Argument for Option<T> {
    const BORROWED: bool = T::BORROWED;

    fn make(value: Value, loans: &mut Loans) -> Self {
        Some(T::make(value, loans))
    }

    fn absent() -> Self {
        None
    }
}

impl<T: Argument, const N: usize> Argument for [T; N] {
    fn make(value: Value, loans: &mut Loans) -> Self {
        T::make_all(value, loans).try_into().unwrap_or_else(|_| {
            let cure = format!("add --max-width {0} --width-multiple {0}", N);
            unfit(format!(
                "takes only {} items. If that is its width, {}",
                N, cure
            ))
        })
    }
}
