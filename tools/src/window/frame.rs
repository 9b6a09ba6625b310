//! The window, which shows one screen.

use std::time::Duration;

use eframe::egui::{self, Context, Ui, Vec2, ViewportCommand, vec2};

use super::{platform, sound, theme};
use crate::Result;
use crate::error::Status;

/// The size that screens are laid out for. Other sizes are zoomed to fit.
pub const SIZE: Vec2 = vec2(1280.0, 720.0);
/// How often a screen is polled when nothing makes it draw.
const HEARTBEAT: Duration = Duration::from_millis(100);

/// Something that fills the window.
pub(crate) trait Screen {
    /// Draws one frame.
    fn show(&mut self, ui: &mut Ui) -> Flow;

    /// Keeps up with the world. It is called before each frame, and also while minimised.
    fn poll(&mut self, _: &Context) {}

    /// The user wants to close the window. A screen that says no asks first, and closes it itself.
    fn may_close(&mut self) -> bool {
        true
    }

    /// Ends with the window. Dropping a screen leaves its match and finishes the replay.
    fn close(self: Box<Self>) -> Result<Status> {
        Ok(Status::Success)
    }
}

/// Whether a screen is to be shown again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flow {
    Stay,
    Leave,
}

impl Flow {
    pub fn leave_if(left: bool) -> Self {
        if left { Self::Leave } else { Self::Stay }
    }
}

/// A screen that covers another until it is left.
#[derive(Default)]
pub(super) struct Cover(pub Option<Box<dyn Screen>>);

impl Cover {
    /// Shows the covering screen, if there is one.
    pub fn show(&mut self, ui: &mut Ui) -> Option<Flow> {
        let flow = self.0.as_mut()?.show(ui);
        if flow == Flow::Leave {
            self.0 = None;
            ui.ctx().request_repaint();
        }
        Some(flow)
    }

    pub fn poll(&mut self, context: &Context) {
        if let Some(screen) = &mut self.0 {
            screen.poll(context);
        }
    }

    pub fn may_close(&mut self) -> bool {
        self.0.as_mut().is_none_or(|screen| screen.may_close())
    }
}

/// Gives a new window its looks and its sound.
pub(super) fn furnish(context: &Context) {
    theme::install(context);
    sound::install(context, &instep_net::Storage::User);
    context.options_mut(|options| options.zoom_with_keyboard = false);
}

/// A window's screen, and afterwards how it ended.
pub(super) enum Content<'a> {
    Open(Box<dyn Screen + 'a>),
    Closed(Result<Status>),
}

impl Content<'_> {
    pub fn close(&mut self) -> Result<Status> {
        let ended = match std::mem::replace(self, Self::Closed(Ok(Status::Success))) {
            Self::Open(screen) => screen.close(),
            Self::Closed(ended) => ended,
        };
        *self = Self::Closed(ended.clone());
        ended
    }
}

pub(super) struct Window<'a, 'b>(pub &'a mut Content<'b>);

impl eframe::App for Window<'_, '_> {
    fn logic(&mut self, context: &Context, _: &mut eframe::Frame) {
        let Content::Open(screen) = self.0 else { return };
        screen.poll(context);
        if platform::is_interrupted() {
            context.send_viewport_cmd(ViewportCommand::Close);
        } else if context.input(|input| input.viewport().close_requested()) && !screen.may_close() {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
        }
        context.request_repaint_after(HEARTBEAT);
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let room = ui.ctx().viewport_rect().size() * ui.ctx().zoom_factor() / SIZE;
        // In steps, so that rounding cannot make it flutter and fonts are not drawn anew each frame.
        let zoom = (room.min_elem() * 32.0 + 0.05).floor() / 32.0;
        ui.ctx().set_zoom_factor(zoom.max(0.25));
        if let Content::Open(screen) = self.0
            && screen.show(ui) == Flow::Leave
        {
            ui.ctx().send_viewport_cmd(ViewportCommand::Close);
        }
    }

    /// After Cmd-Q on macOS, `run_native` never returns: the process ends right after this call.
    fn on_exit(&mut self, _: Option<&eframe::glow::Context>) {
        let _ = self.0.close();
    }

    fn clear_color(&self, _: &egui::Visuals) -> [f32; 4] {
        theme::BACKGROUND.to_normalized_gamma_f32()
    }
}
