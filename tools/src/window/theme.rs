//! The palette and the few widgets that the shell and the games' views share.
//!
//! Besides Latin, Greek and Cyrillic letters, the fonts have arrows and these shapes:
//! `● ○ ■ □ ▲ △ ▼ ◆ ◇ ▶ ◀ • × · …`. For any other character, such as a Chinese one or an emoji, the
//! window takes a font of the system if there is one, so a view must not depend on those.

use eframe::egui::{
    self, Button, Color32, Context, CornerRadius, FontFamily, FontId, Frame, Painter, Rect,
    Response, RichText, Role, Sense, Stroke, TextStyle, Ui, Vec2, WidgetInfo, vec2,
};
use instep_sim::Seat;

/// The least room that a view is given, in points. In a match it is some 60 points taller.
pub const STAGE: Vec2 = vec2(1280.0, 616.0);

/// Behind everything.
pub const BACKGROUND: Color32 = Color32::from_rgb(0x10, 0x15, 0x1f);
/// Bars, side panels and cards.
pub const PANEL: Color32 = Color32::from_rgb(0x1a, 0x22, 0x30);
/// Buttons, slots and whatever else lies on a panel.
pub const RAISED: Color32 = Color32::from_rgb(0x29, 0x35, 0x49);
/// Borders and grid lines.
pub const LINE: Color32 = Color32::from_rgb(0x3b, 0x4a, 0x63);
/// Text.
pub const TEXT: Color32 = Color32::from_rgb(0xee, 0xf2, 0xf8);
/// Captions and hints.
pub const MUTED: Color32 = Color32::from_rgb(0xa3, 0xb1, 0xc6);
/// The main action, the selection, money.
pub const ACCENT: Color32 = Color32::from_rgb(0xff, 0xc2, 0x4b);
/// Legal, healthy, ready, won.
pub const GOOD: Color32 = Color32::from_rgb(0x5f, 0xd6, 0x9b);
/// Illegal, hurt, hostile, lost.
pub const BAD: Color32 = Color32::from_rgb(0xff, 0x70, 0x6b);
/// Ranges, skills and neutral news.
pub const INFO: Color32 = Color32::from_rgb(0x62, 0xb8, 0xff);
/// The corners of cards and buttons.
pub const CORNER: CornerRadius = CornerRadius::same(6);

/// A seat's colour. Show [`seat_symbol`] or a name with it, for those who cannot tell colours apart.
pub fn seat_color(seat: Seat) -> Color32 {
    let (violet, pink) = (Color32::from_rgb(0xb9, 0x9c, 0xff), Color32::from_rgb(0xff, 0x9e, 0xcd));
    [INFO, ACCENT, GOOD, violet, pink][seat.index() % 5]
}

/// A seat's shape.
pub fn seat_symbol(seat: Seat) -> char {
    ['●', '▲', '■', '◆'][seat.index() % 4]
}

/// A seat's symbol and `name`, in its colour.
pub fn seat_label(seat: Seat, name: &str) -> RichText {
    RichText::new(format!("{} {name}", seat_symbol(seat))).color(seat_color(seat))
}

/// A padded, rounded panel.
pub fn card() -> Frame {
    let edge = Stroke::new(1.0, RAISED);
    Frame::new().fill(PANEL).stroke(edge).corner_radius(CORNER).inner_margin(14)
}

/// The button for what the player most likely wants next.
pub fn primary(text: impl Into<String>) -> Button<'static> {
    Button::new(RichText::new(text).color(BACKGROUND)).fill(ACCENT)
}

/// Small, muted text.
pub fn caption(text: impl Into<String>) -> RichText {
    RichText::new(text).small().color(MUTED)
}

/// Paints a bar that is filled to `share`, from 0 to 1.
pub fn meter(painter: &Painter, rect: Rect, share: f32, color: Color32) {
    painter.rect_filled(rect.expand(1.0), 2, BACKGROUND);
    let filled = rect.with_max_x(rect.left() + rect.width() * share.clamp(0.0, 1.0));
    painter.rect_filled(filled, 1, color);
}

/// Makes a painted `rect` a control that tests and screen readers know by `label`, which must be
/// unique in `ui`.
pub fn control(ui: &Ui, rect: Rect, label: &str, sense: Sense) -> Response {
    let response = ui.interact(rect, ui.scope_id().with(label), sense);
    response.widget_info(|| WidgetInfo::labeled(Role::Button, ui.is_enabled(), label));
    response
}

/// Gives `context` the palette and the fonts. The shell does this; a view's tests should too.
pub fn install(context: &Context) {
    let mut fonts = egui::FontDefinitions::default();
    // The monospace font has the arrows and shapes that the other lacks.
    fonts.families.entry(FontFamily::Proportional).or_default().push("Hack".to_owned());
    context.set_fonts(fonts);
    context.set_theme(egui::Theme::Dark);
    context.all_styles_mut(|style| {
        style.text_styles.extend([
            (TextStyle::Heading, FontId::proportional(22.0)),
            (TextStyle::Body, FontId::proportional(15.0)),
            (TextStyle::Button, FontId::proportional(15.0)),
            (TextStyle::Small, FontId::proportional(13.0)),
            (TextStyle::Monospace, FontId::monospace(13.0)),
        ]);
        style.spacing.item_spacing = vec2(8.0, 6.0);
        style.spacing.button_padding = vec2(10.0, 4.0);
        style.spacing.interact_size.y = 26.0;
        style.spacing.scroll = egui::style::ScrollStyle::solid();
        style.interaction.selectable_labels = false;
        style.interaction.tooltip_delay = 0.2;
        paint(&mut style.visuals);
    });
}

fn paint(visuals: &mut egui::Visuals) {
    visuals.panel_fill = PANEL;
    visuals.window_fill = PANEL;
    visuals.window_stroke = Stroke::new(1.0, LINE);
    visuals.extreme_bg_color = BACKGROUND;
    visuals.faint_bg_color = RAISED.gamma_multiply(0.4);
    visuals.weak_text_color = Some(MUTED);
    visuals.warn_fg_color = ACCENT;
    visuals.error_fg_color = BAD;
    visuals.selection.bg_fill = RAISED.lerp_to_gamma(INFO, 0.35);
    visuals.selection.stroke = Stroke::new(1.0, TEXT);
    let egui::style::Widgets { noninteractive, inactive, hovered, active, open } =
        &mut visuals.widgets;
    let looks = [
        (noninteractive, PANEL, RAISED),
        (inactive, RAISED, RAISED),
        (hovered, LINE, MUTED),
        (active, LINE, TEXT),
        (open, RAISED, LINE),
    ];
    for (widget, fill, edge) in looks {
        widget.bg_fill = fill;
        widget.weak_bg_fill = fill;
        widget.bg_stroke = Stroke::new(1.0, edge);
        widget.fg_stroke.color = TEXT;
        widget.corner_radius = CORNER;
    }
}
