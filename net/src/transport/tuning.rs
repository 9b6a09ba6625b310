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
/// More than both lanes can fill, so that a datagram never waits for it.
pub(crate) const WINDOW_BYTES: u64 = 4 * LANE_WINDOW_BYTES as u64;

/// Applies the settings to a library's builder.
macro_rules! tuned {
    ($config:expr) => {{
        use $crate::transport::tuning::{IDLE_TIMEOUT, LANE_WINDOW_BYTES};
        // Acknowledgements ride on the next tick's datagram, also after a loss.
        let mut acks = AckFrequencyConfig::default();
        acks.ack_eliciting_threshold(10u8.into())
            .max_ack_delay(Some(Duration::from_millis(100)))
            .reordering_threshold(0u8.into());
        $config
            .ack_frequency_config(Some(acks))
            .congestion_controller_factory(std::sync::Arc::new(FixedWindow))
            .max_idle_timeout(IDLE_TIMEOUT.try_into().ok())
            // A lost handshake is repeated after three times this.
            .initial_rtt(Duration::from_millis(80))
            .mtu_discovery_config(None)
            .max_concurrent_bidi_streams(2u8.into())
            .max_concurrent_uni_streams(0u8.into())
            .stream_receive_window(LANE_WINDOW_BYTES.into())
            // An old datagram is worthless: the next one repeats it.
            .datagram_send_buffer_size(16 << 10)
            .datagram_receive_buffer_size(Some(256 << 10))
    }};
}

/// Defines `FixedWindow`, given the parameters of the library's `on_congestion_event`.
macro_rules! fixed_window {
    ($($parameter:ty),*) => {
        /// Leaves congestion to the pace of the bulk lane.
        #[derive(Debug)]
        struct FixedWindow;

        impl Controller for FixedWindow {
            fn on_congestion_event(&mut self, $(_: $parameter),*) {}

            fn on_mtu_update(&mut self, _: u16) {}

            fn window(&self) -> u64 {
                $crate::transport::tuning::WINDOW_BYTES
            }

            fn initial_window(&self) -> u64 {
                self.window()
            }

            fn clone_box(&self) -> Box<dyn Controller> {
                Box::new(Self)
            }

            fn into_any(self: Box<Self>) -> Box<dyn std::any::Any> {
                self
            }
        }

        impl ControllerFactory for FixedWindow {
            fn build(self: std::sync::Arc<Self>, _: Instant, _: u16) -> Box<dyn Controller> {
                Box::new(Self)
            }
        }
    };
}

pub(crate) use {fixed_window, tuned};
