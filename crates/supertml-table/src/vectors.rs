//! Finds bytes with the widest vector instructions that the processor has.

pub use pulp::Arch;

/// Compiles `job` once for each kind of processor, and tells it which, so that [`matches`] needs no check of its own.
/// It, and all that it calls in its loops, must be `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<T>(job: impl FnOnce(Arch) -> T) -> T {
    match Arch::new() {
        #[cfg(target_arch = "x86_64")]
        Arch::V4(simd) => simd.vectorize(
            #[inline(always)]
            || job(Arch::V4(simd)),
        ),
        #[cfg(target_arch = "x86_64")]
        Arch::V3(simd) => simd.vectorize(
            #[inline(always)]
            || job(Arch::V3(simd)),
        ),
        other => job(other),
    }
}

/// A bit for each byte of `word` that is `byte`.
#[inline(always)]
pub fn matches(arch: Arch, word: &[u8; 64], byte: u8) -> u64 {
    match arch {
        #[cfg(target_arch = "x86_64")]
        Arch::V4(simd) => simd.avx512bw._mm512_cmpeq_epi8_mask(pulp::cast(*word), pulp::cast([byte; 64])),
        #[cfg(target_arch = "x86_64")]
        Arch::V3(pulp::x86::V3 { avx2, .. }) => {
            let ([low, high], bytes): ([_; 2], _) = (pulp::cast(*word), pulp::cast([byte; 32]));
            let low = avx2._mm256_movemask_epi8(avx2._mm256_cmpeq_epi8(low, bytes));
            let high = avx2._mm256_movemask_epi8(avx2._mm256_cmpeq_epi8(high, bytes));
            u64::from(low as u32) | u64::from(high as u32) << 32
        }
        _ => {
            let mut bits = 0;
            for (at, &eight) in word.map(|other| u8::from(other == byte)).as_chunks::<8>().0.iter().enumerate() {
                // The product gathers the lowest bit of each byte into the highest byte.
                bits |= (u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * at);
            }
            bits
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Arch, matches};

    #[test]
    fn each_processor_finds_the_same_bytes() {
        let mut random = fastrand::Rng::with_seed(6);
        let kinds = [
            Some(Arch::Scalar),
            Some(Arch::new()),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V3::try_new().map(Arch::V3),
        ];
        for byte in 0..=u8::MAX {
            let word = std::array::from_fn(|_| if random.bool() { byte } else { random.u8(..) });
            let expected: u64 = (0..64).map(|at| u64::from(word[at] == byte) << at).sum();
            kinds.into_iter().flatten().for_each(|arch| assert_eq!(matches(arch, &word, byte), expected));
        }
    }
}
