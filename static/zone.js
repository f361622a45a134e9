// Chooses the organiser's own time zone for the closing date. Without this they choose it by hand.
const zones = document.getElementById("zone");
const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (zones && own && !zones.value) {
  if (![...zones.options].some((option) => option.value === own)) zones.add(new Option(own, own));
  zones.value = own;
}
