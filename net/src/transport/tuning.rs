//! QUIC's settings for one small datagram a tick that must never wait.
//!
//! quinn and iroh spell them alike on types that share no trait, hence the macros. Each uses the
//! library's types that are in scope where it is called.

use std::time::Duration;

/// A link that has brought nothing for this long is dead.
pub(crate) const IDLE_TIMEOUT: Duration = Duration::from_secs(5);
pub(crate) const KEEP_ALIVE: Duration = Duration::from_secs(1);
/// What one lane may have under way.
pub(crate) const LANE_WINDOW_BYTES: u32 = 1 << 20;

/// Applies the settings for the connection of one [`Pace`](super::pace::Pace) to a builder.
macro_rules! tuned {
    ($config:expr, $pace:expr) => {{
        use $crate::transport::tuning::{IDLE_TIMEOUT, LANE_WINDOW_BYTES};
        // Acknowledgements ride on the next tick's datagram, also after a loss.
        let mut acks = AckFrequencyConfig::default();
        acks.ack_eliciting_threshold(10u8.into())
            .max_ack_delay(Some(Duration::from_millis(100)))
            .reordering_threshold(0u8.into());
        $config
            .ack_frequency_config(Some(acks))
            .congestion_controller_factory(std::sync::Arc::new($pace))
            // The pace must see each packet before the next is made.
            .enable_segmentation_offload(false)
            // Jitter reorders many packets. Only one that is late by the clock counts as lost.
            .packet_threshold(1000)
            .time_threshold(1.5)
            .max_idle_timeout(IDLE_TIMEOUT.try_into().ok())
            // A lost handshake is repeated after three times this. Any sooner, and on a narrow link
            // the repeats would queue up behind a handshake that is only slow.
            .initial_rtt(Duration::from_millis(250))
            .mtu_discovery_config(None)
            .max_concurrent_bidi_streams(2u8.into())
            .max_concurrent_uni_streams(0u8.into())
            .stream_receive_window(LANE_WINDOW_BYTES.into())
            // An old datagram is worthless: the next one repeats it.
            .datagram_send_buffer_size(16 << 10)
            .datagram_receive_buffer_size(Some(256 << 10))
    }};
}

/// Makes `Pace` the library's congestion controller. iroh's calls have more parameters than
/// quinn's: the types of those that come before and after the ones in use are given.
macro_rules! pace_as_controller {
    (on_ack($($number:ty)?), on_congestion_event($($ecn:ty, $largest:ty)?)) => {
        impl Controller for Pace {
            fn on_sent(&mut self, now: Instant, bytes: u64, _: u64) {
                self.on_packet(now.into(), bytes);
            }

            fn on_ack(
                &mut self,
                now: Instant,
                sent: Instant,
                bytes: u64,
                $(_: $number,)?
                _: bool,
                _: &RttEstimator,
            ) {
                self.on_arrival(now.into(), sent.into(), bytes);
            }

            fn on_end_acks(&mut self, now: Instant, _: u64, _: bool, _: Option<u64>) {
                self.on_acknowledgement(now.into());
            }

            fn on_congestion_event(
                &mut self,
                now: Instant,
                sent: Instant,
                is_persistent: bool,
                $(_: $ecn,)?
                bytes: u64,
                $(_: $largest,)?
            ) {
                self.on_loss(now.into(), sent.into(), bytes, is_persistent);
            }

            fn on_mtu_update(&mut self, _: u16) {}

            fn window(&self) -> u64 {
                if self.is_open() { self.initial_window() } else { 1 }
            }

            /// More than both lanes can fill.
            fn initial_window(&self) -> u64 {
                4 * u64::from($crate::transport::tuning::LANE_WINDOW_BYTES)
            }

            fn clone_box(&self) -> Box<dyn Controller> {
                Box::new(self.clone())
            }

            fn into_any(self: Box<Self>) -> Box<dyn std::any::Any> {
                self
            }
        }

        impl ControllerFactory for Pace {
            fn build(self: std::sync::Arc<Self>, _: Instant, _: u16) -> Box<dyn Controller> {
                Box::new(Pace::clone(&self))
            }
        }
    };
}

pub(crate) use {pace_as_controller, tuned};
